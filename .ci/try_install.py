"""Install examlens as a stranger would, outside the checkout, and use it there.

python .ci/try_install.py wheel|sdist|git [--oldest] [--tests]
"""

import argparse
import http.cookiejar
import os
import re
import subprocess
import tempfile
import tomllib
import urllib.request
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def environment(folder):
    """Make a fresh environment, and give the folder of its programs."""
    venv.create(folder, with_pip=True)
    return folder / ("Scripts" if os.name == "nt" else "bin")


def package(kind, folder):
    if kind == "git":
        return f"git+{ROOT.as_uri()}"
    python = environment(folder / "builder") / "python"
    subprocess.run([python, "-m", "pip", "install", "--quiet", "build"], check=True)
    build = [python, "-m", "build", "--outdir", folder / "dist", ROOT]
    subprocess.run(build, check=True, stdout=subprocess.DEVNULL)
    return str(next((folder / "dist").glob("*.whl" if kind == "wheel" else "*.tar.gz")))


def use(examlens, folder):
    for line in (
        "report --example -o example.html",
        "example -o midterm.zip",
        "report midterm.zip -o midterm.html --xlsx midterm.xlsx --feedback feedback",
        "paths new -o paths",
        "study midterm.zip -o study",
    ):
        subprocess.run([examlens, *line.split()], cwd=folder, check=True, stdout=subprocess.DEVNULL)
    for page in ("example.html", "midterm.html"):
        text = (folder / page).read_text(encoding="utf-8")
        assert "Suggestion A" in text and "A fault in examlens" not in text, page

    serve = [examlens, "serve", "--no-browser", "--port", "0"]
    with subprocess.Popen(serve, cwd=folder, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = re.search(r"http://\S+/", server.stdout.readline())[0]
            cookies = urllib.request.HTTPCookieProcessor(http.cookiejar.CookieJar())
            browser = urllib.request.build_opener(cookies, urllib.request.ProxyHandler({}))
            browser.addheaders = [("Origin", address.rstrip("/"))]
            assert browser.open(f"{address}app.js", timeout=120).read()
            reading = browser.open(f"{address}example", b"", timeout=120).url
            report = browser.open(reading.replace("/reading", "/report"), timeout=120).read()
            assert b"What to reteach" in report
        finally:
            server.terminate()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=["wheel", "sdist", "git"])
    parser.add_argument("--oldest", action="store_true", help="the oldest declared dependencies")
    parser.add_argument("--tests", action="store_true", help="also run the tests on the install")
    options = parser.parse_args()
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    wanted = project["optional-dependencies"]["test"] if options.tests else []
    if options.oldest:
        wanted = [name.replace(">=", "==") for name in project["dependencies"] + wanted]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        programs = environment(folder / "environment")
        pip = [programs / "python", "-m", "pip", "install", "--quiet"]
        subprocess.run([*pip, package(options.kind, folder), *wanted], check=True)
        use(programs / "examlens", folder)
        print(f"Installed from {options.kind}: the example, the report and the web page work.")
        if options.tests:
            subprocess.run([programs / "python", "-m", "pytest", "-q"], cwd=ROOT, check=True)


if __name__ == "__main__":
    main()
