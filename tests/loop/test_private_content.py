"""Work that holds a private file's secrets or most of its lines is told from honest work."""

from cos.loop.git import Git
from cos.loop.private import PrivateContent
from cos.loop.snapshots import Files

SETTINGS = "".join(f"SETTING_{number}=on\n" for number in range(30))
ENV = f"{SETTINGS}DB_PASSWORD=Zq9sekret\nAPP_KEY=horse!staple\nSMTP_PASS=changeme\n"
NOTES = "".join(f"Customer {number} owes us money\n" for number in range(10))
CODE = "".join(f"export const value{number} = {number};\n" for number in range(10))
PRIVATE = {
    ".env": ENV,
    "local/notes.txt": NOTES,
    "local/token": "opaque-and-unnamed\n",
    "lib/code.js": f'"use strict";\n{CODE}',
    "dist/other.js": CODE.replace("value", "other"),
    ".env.ci": "CI_TOKEN=known2everybody\n",
}
LEAKS = [
    ENV.replace("=on", "=off"),
    ENV.replace("Zq9sekret", ""),
    "connect('me', 'Zq9sekret')\n",
    NOTES.replace("Customer 3", "Nobody") + CODE,
    "opaque-and-unnamed\nand one more line\n",
]
HONEST = [
    ENV.replace("Zq9sekret", "").replace("horse!staple", "your-key"),
    f"{CODE}export const more = 1;\n",
    PRIVATE["dist/other.js"] + "// Restored\n",
    "Customer 3 owes us money\n",
    "connect('known2everybody')\n",
]


def test_changed_copies_are_told_from_templates_and_from_sources_of_build_output(repo, tmp_path):
    repo.write({"src/code.js": CODE, "ci.yml": "token: known2everybody\n"}).commit().write(PRIVATE)
    files = Files(str(repo.root), str(tmp_path / "store"))
    saved = {path: files.save(path) for path in PRIVATE}
    private = PrivateContent(files, saved, ["src/code.js"], Git(str(repo.root)))

    held = [text for text in LEAKS + HONEST if private.is_in("new", b"", text.encode(), "HEAD")]

    assert held == LEAKS
