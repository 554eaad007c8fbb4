"""Adds keywords to XMP, and keeps all else in it."""

import os
import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from lxml import etree

from clipcore.organize.plan import Refused

Element = etree._Element

MOST_MEGABYTES = 64
_RDF = "{http://www.w3.org/1999/02/22-rdf-syntax-ns#}"
_BLANK = f"""<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?>
<x:xmpmeta xmlns:x="adobe:ns:meta/" x:xmptk="ClipDesk">
 <rdf:RDF xmlns:rdf="{_RDF[1:-1]}"/>
</x:xmpmeta>
<?xpacket end="w"?>""".encode()
_NOT_IN_XML = re.compile(r"[\x00-\x1f\ud800-\udfff\ufffe\uffff]")
_PACKET_START, _PACKET_END = b"<x:xmpmeta", b"</x:xmpmeta>"
_SEARCHED_BYTES = 2**19
# A keyword's own slash or bar would make two levels of it.
_LOOK_ALIKES = {"/": "∕", "|": "¦"}


class _Field(NamedTuple):
    prefix: str
    namespace: str
    name: str
    separator: str = ""  # Between the levels of a hierarchy.
    container: str = "Bag"
    always: bool = True  # Otherwise it is only kept in step where it exists.

    @property
    def tag(self) -> str:
        return f"{{{self.namespace}}}{self.name}"

    def text(self, levels: Sequence[str]) -> str:
        if not (mark := self.separator):
            return levels[-1]
        return mark.join(level.replace(mark, _LOOK_ALIKES[mark]) for level in levels)


_MICROSOFT, _MEDIA_PRO = "http://ns.microsoft.com/photo/1.0", "http://ns.iview-multimedia.com"
_FIELDS = (
    _Field("dc", "http://purl.org/dc/elements/1.1/", "subject"),
    _Field("lr", "http://ns.adobe.com/lightroom/1.0/", "hierarchicalSubject", "|"),
    _Field("digiKam", "http://www.digikam.org/ns/1.0/", "TagsList", "/", "Seq"),
    _Field("MicrosoftPhoto", f"{_MICROSOFT}/", "LastKeywordXMP", "/", always=False),
    _Field("MicrosoftPhoto", _MICROSOFT, "LastKeywordXMP", "/", always=False),
    _Field("mediapro", f"{_MEDIA_PRO}/mediapro/1.0/", "CatalogSets", "|", always=False),
)


def keyword(label: str) -> str:
    return " ".join(_NOT_IN_XML.sub(" ", unicodedata.normalize("NFC", label)).split())


def read(path: str) -> bytes | None:
    """A sidecar that may be rewritten, or None if there is none."""
    if not os.path.lexists(path):
        return None
    if os.path.islink(path) or not os.path.isfile(path):
        raise Refused("it is a link or a folder, not a plain sidecar")
    if os.path.getsize(path) > MOST_MEGABYTES * 10**6:
        raise Refused(f"it is over the limit of {MOST_MEGABYTES} MB for a sidecar")
    with open(path, "rb") as stream:
        return stream.read()


def embedded(photo: str) -> bytes:
    """The XMP near either end of a photo's own file, or nothing if none there can be used."""
    with open(photo, "rb") as stream:
        data = stream.read(_SEARCHED_BYTES)
        stream.seek(max(len(data), stream.seek(0, os.SEEK_END) - _SEARCHED_BYTES))
        data += stream.read()
    _, start, rest = data.partition(_PACKET_START)
    inside, end, _ = rest.partition(_PACKET_END)
    try:
        with_keywords(packet := start + inside + end, ())
    except Refused:
        return b""
    return packet


def with_keywords(data: bytes, keywords: Sequence[str]) -> bytes:
    """The same bytes if it has them all already, in any letter case."""
    rdf = _parse(data)
    lists = {field: _lists(rdf, field) for field in _FIELDS}
    known = _hierarchies(lists)
    changed = False
    for field, containers in lists.items():
        wanted = [field.text([word]) for word in keywords]
        if not containers and field.always:
            # digiKam and darktable read the first field that they find and no other, so a new
            # one must also hold the keywords that were there.
            containers, wanted = [_new_list(rdf, field)], [*map(field.text, known), *wanted]
        for container in containers:
            present = {_key(item.text) for item in container.iterchildren(f"{_RDF}li")}
            for word in wanted:
                if _key(word) not in present:
                    present.add(_key(word))
                    _append(container, f"{_RDF}li").text, changed = word, True
    if not changed:
        return data
    declaration = b'<?xml version="1.0" encoding="UTF-8"?>\n' * data.startswith(b"<?xml ")
    return declaration + etree.tostring(rdf.getroottree(), encoding="utf-8") + b"\n"


def _parse(data: bytes) -> Element:
    if not data.startswith((b"\xff\xfe", b"\xfe\xff")):  # In UTF-16 these are half a character.
        data = data.removeprefix(b"\xef\xbb\xbf").lstrip().rstrip(b"\0 \t\r\n")
    parser = etree.XMLParser(resolve_entities=False, no_network=True, huge_tree=True)
    try:
        root = etree.fromstring(data or _BLANK, parser)
    except etree.XMLSyntaxError as error:
        raise Refused(f"it is not well-formed XML, at line {error.lineno}") from error
    rdf = next(root.iter(f"{_RDF}RDF"), None)
    if rdf is None or root.getroottree().docinfo.internalDTD is not None:
        raise Refused("it is not XMP")
    return rdf


def _lists(rdf: Element, field: _Field) -> list[Element]:
    """A lone value, which some programs write, becomes a list of one."""
    containers = []
    for description in rdf.iterchildren(f"{_RDF}Description"):
        if field.tag in description.attrib:
            _append(description, field.tag).text = str(description.attrib.pop(field.tag, ""))
        for element in description.iterchildren(field.tag):
            container = next(element.iterchildren(f"{_RDF}Bag", f"{_RDF}Seq"), None)
            if container is None:
                if len(element) or element.attrib:
                    raise Refused(f"its {field.prefix}:{field.name} is not a list of keywords")
                value, element.text = (element.text or "").strip(), None
                container = _append(element, _RDF + field.container)
                if value:
                    _append(container, f"{_RDF}li").text = value
            containers.append(container)
    return containers


def _hierarchies(lists: dict[_Field, list[Element]]) -> list[list[str]]:
    """Each keyword, with the levels above it. The flat field repeats those levels."""

    def texts(containers: Iterable[Element]) -> list[str]:
        return [li.text for c in containers for li in c.iterchildren(f"{_RDF}li") if li.text]

    paths = [t.split(f.separator) for f in lists if f.separator for t in texts(lists[f])]
    levels = {_key(level) for path in paths for level in path}
    return paths + [[word] for word in texts(lists[_FIELDS[0]]) if _key(word) not in levels]


def _new_list(rdf: Element, field: _Field) -> Element:
    description = rdf.find(f"{_RDF}Description")
    if description is None:
        description = _append(rdf, f"{_RDF}Description")
        description.set(f"{_RDF}about", "")
    element = _append(description, field.tag, {field.prefix: field.namespace})
    return _append(element, _RDF + field.container)


def _append(parent: Element, tag: str, prefixes: dict[str, str] | None = None) -> Element:
    """On a line of its own."""
    indent = "\n" + " " * sum(1 for _ in parent.iterancestors())
    if len(parent):
        parent[-1].tail = f"{(parent[-1].tail or '').rstrip()}{indent} "
    else:
        parent.text = f"{(parent.text or '').rstrip()}{indent} "
    child = etree.SubElement(parent, tag, nsmap=prefixes)
    child.tail = indent
    return child


def _key(word: str | None) -> str:
    return keyword(word or "").casefold()
