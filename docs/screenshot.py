"""Makes screenshot.png from scikit-image's public-domain and CC0 photos.

xvfb-run -s "-screen 0 1400x900x24" python -m docs.screenshot
"""

from pathlib import Path

from app.main import start
from benchmarks.timing import scratch_home
from benchmarks.watch import Watch
from tests.support.photos import FOLDER

PHOTOS = "chelsea.png horse.png astronaut.png rocket.jpg hubble_deep_field.jpg brick.png grass.png"

with scratch_home():
    files = [str(FOLDER / name) for name in f"{PHOTOS} gravel.png coffee.png".split()]
    window, watch = start([*files, "--labels", "space travel, animal, ground, coffee"]), Watch()
    session = window.desk.session
    watch.until(lambda: session.ranking.scorer and session.photos and not session.ranking.waiting)
    watch.rest(1)
    window.grab().save(str(Path(__file__).with_suffix(".png")))
    window.close()
