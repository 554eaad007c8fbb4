"""Plans which XMP sidecars get which keywords."""

import os
from collections.abc import Iterable, Iterator

from clipcore.inputs.companions import ANY, Kind, Name
from clipcore.organize import xmp
from clipcore.organize.plan import Left, Plan, Refused, Step
from clipcore.organize.selection import Chosen, Result, choose
from clipcore.steps import Progress


def plan_tag(
    results: Iterable[Result], *, name: str | None = None, progress: Progress | None = None
) -> Plan:
    """`name` is the keyword for search results."""
    plan = Plan("tag")
    photos = choose(results, name, plan)
    for done, photo in enumerate(photos, 1):
        steps, path = [], photo.path()
        try:
            for step in {step.destination: step for step in _steps(photo)}.values():
                path = step.destination
                if _is_needed(step):
                    steps.append(step)
        except (OSError, Refused) as error:
            plan.left.append(Left.because(path, error))
        else:
            if steps:
                plan.units.append(steps)
            else:
                plan.settled.append(photo.path())
        if progress:
            progress(done, len(photos))
    return plan


def _steps(photo: Chosen) -> Iterator[Step]:
    """darktable and digiKam read IMG.CR2.xmp. Lightroom reads IMG.xmp, and only for RAW files."""
    keywords = tuple(dict.fromkeys(filter(None, map(xmp.keyword, photo.labels))))
    if not keywords:
        raise Refused("its label has no character that XMP can hold")
    family = photo.family
    existing = [name for name in family.companions if name.tail.lower().endswith(".xmp")]
    short = next((name for name in existing if name.owner == ANY), None)
    template = photo.path(short) if short else ""

    def step(image: Name, sidecar: object) -> Step:
        return Step("tag", photo.path(image), photo.path(sidecar), keywords, template=template)

    if short:
        yield step(family.images[-1], short)
    elif family.images[-1].kind is Kind.RAW:
        yield step(family.images[-1], f"{family.images[-1].stem}.xmp")
    for image in family.images:
        own = [name for name in existing if name.owner == image.tail.lower() and name != short]
        existing = [name for name in existing if name not in own]
        yield from (step(image, name) for name in own)
        if not any(name.tail.lower() == f"{image.tail}.xmp".lower() for name in own):
            yield step(image, f"{image}.xmp")


def _is_needed(step: Step) -> bool:
    old = xmp.read(step.destination)
    if old is None:
        return True
    if xmp.with_keywords(old, step.labels) == old:
        return False
    if not os.access(step.destination, os.W_OK):
        raise Refused("it is read-only")
    return True
