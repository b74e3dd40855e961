"""Opens a page in headless Chromium, 1,280 pixels wide, and asks it questions."""

import html
import json
import re
import shutil
import subprocess

import pytest
from harness import PATIENCE

needs_browser = pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not installed")

# It looks up no name, so it reaches no network. Its sandbox does not start as root.
OPTIONS = [
    "--headless",
    "--no-sandbox",
    "--disable-gpu",
    "--disable-dev-shm-usage",
    "--disable-background-networking",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--window-size=1280,900",
]

WATCHER = """<script>
window.faults = [];
addEventListener("error", (event) => faults.push(event.message ?? "a file was not loaded"), true);
</script>"""

ASKER = """<script>
addEventListener("load", () => {
  const all = (selector) => [...document.querySelectorAll(selector)];
  let answer = null;
  try { answer = (() => { BODY })(); } catch (fault) { faults.push(fault.stack); }
  const reply = document.createElement("output");
  reply.textContent = JSON.stringify({ answer, faults, width: innerWidth });
  document.body.replaceChildren(reply);
});
</script>"""


def ask(path, body):
    """Runs a JavaScript function's body in a copy of the page that stands alone, and returns its result."""
    copy = path.parents[1] / "alone" / "index.html"
    copy.parent.mkdir(exist_ok=True)
    text = path.read_text(encoding="utf-8").replace("<style>", WATCHER + "<style>", 1)
    copy.write_text(text.replace("</body>", ASKER.replace("BODY", body) + "</body>"), encoding="utf-8")
    command = [
        "chromium",
        *OPTIONS,
        f"--user-data-dir={copy.parent / 'profile'}",
        "--dump-dom",
        copy.as_uri(),
    ]
    dump = subprocess.run(command, capture_output=True, check=True, encoding="utf-8", timeout=PATIENCE).stdout
    reply = json.loads(html.unescape(re.search("<output>(.*)</output>", dump, re.DOTALL)[1]))
    assert (reply["faults"], reply["width"]) == ([], 1280)
    return reply["answer"]
