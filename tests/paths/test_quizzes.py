"""The quizzes, read back as the importers of Moodle and Canvas read them."""

import base64
import html
import io
import re
import zipfile
from xml.etree import ElementTree

import pytest

from examlens.paths.instrument import build_test, new_test
from examlens.paths.quizzes import quiz_files
from examlens.paths.topology import Topology

MOODLE_GRADES = [0, *(1 / n for n in range(1, 11))]
OFFICE = Topology((("R&D", "Lab PC", "Café", "Bo's"),), (("Bo's", "Mail"),), title="<A/B> & ]]>")


@pytest.fixture(scope="module", params=["published", "office"])
def made(request):
    test = new_test() if request.param == "published" else build_test(OFFICE, 50)
    key = {**test.problems[0].key, **test.problems[1].key}
    return key | {"EFHJN": False, "EKN": True, "ELTN": False}, quiz_files(test)


def test_moodle(made):
    key, files = made
    found = {}
    for question in ElementTree.fromstring(files["moodle.xml"]).findall("*[@type='multichoice']"):
        answers = question.findall("answer")
        grades = [float(answer.get("fraction")) / 100 for answer in answers]
        assert all(min(abs(abs(g) - listed) for listed in MOODLE_GRADES) < 1e-5 for g in grades)
        assert sum(g for g in grades if g > 0) == pytest.approx(1, abs=1e-5)
        assert max(grades) * float(question.findtext("defaultgrade")) == pytest.approx(1, abs=1e-5)
        assert question.findtext("single") == ("true" if len(answers) == 3 else "false")
        image = question.find("questiontext/file")
        assert f'<img src="@@PLUGINFILE@@/{image.get("name")}"' in question.findtext(
            "*[@format]/text"
        )
        assert base64.b64decode(image.text).startswith(b"\x89PNG")
        found |= {
            html.unescape(a.findtext("text")): g > 0 for a, g in zip(answers, grades, strict=True)
        }
    assert found == key


def test_canvas(made):
    key, files = made
    package = zipfile.ZipFile(io.BytesIO(files["canvas-qti.zip"]))
    manifest = ElementTree.fromstring(package.read("imsmanifest.xml"))
    listed = {file.get("href") for file in manifest.findall(".//{*}file")}
    assert listed == set(package.namelist()) - {"imsmanifest.xml"}
    quiz = manifest.find(".//{*}resource[@type='imsqti_xmlv1p2']/{*}file").get("href")
    found = {}
    for item in ElementTree.fromstring(package.read(quiz)).findall(".//{*}item"):
        labels = {
            e.get("ident"): e.findtext(".//{*}mattext")
            for e in item.findall(".//{*}response_label")
        }
        named = {e.text for e in item.findall(".//{*}varequal")}
        right = named - {e.text for e in item.findall(".//{*}not/{*}varequal")}
        kind, points = (e.text for e in item.findall(".//{*}fieldentry"))
        several = item.find(".//{*}response_lid").get("rcardinality") == "Multiple"
        assert kind == ("multiple_answers_question" if several else "multiple_choice_question")
        assert named == (set(labels) if several else right)
        assert int(points) == len(right)
        stem = item.findtext("{*}presentation/{*}material/{*}mattext")
        assert re.search(r'<img src="%24IMS-CC-FILEBASE%24/(.*?)"', stem)[1] in listed
        found |= {name: ident in right for ident, name in labels.items()}
    assert found == key
