import pytest

from examlens import InputError, LimitError
from examlens.paths.instrument import load_test, new_test
from examlens.paths.topology_file import read_topology

SPELLINGS = [
    'version = 1\nlans = [["Y", "R", "B", "M"]]\nlinks = [["M", "C"]]',
    '\ufeffnodes = ["Y", "R", "B", "M", "C"]\r\nLANs = ["Y R B M"]\r\nLinks = ["M-C"]\r\n',
    'lan = ["Y", "R", "B", "M"]\nlink = ["M", "C"]',
    'lans = "Y, R, B, M"\nlinks = ["M -- C"]',
    'links = [[" M ", "C"]]\n[lans]\noffice = ["Y", "R", "B", "M"]',
    '[[lan]]\nname = "office"\nnodes = ["Y", "R", "B", "M"]\n[[link]]\nfrom = "M"\nto = "C"',
    '[lan]\nnodes = ["Y", "R", "B", "M"]\n[[links]]\nbetween = ["M", "C"]',
]


def save(tmp_path, text):
    path = tmp_path / "net.toml"
    path.write_bytes(text.encode() if isinstance(text, str) else text)
    return path


@pytest.mark.parametrize("text", SPELLINGS)
def test_each_way_of_typing_gives_the_same_network(tmp_path, text):
    network = read_topology(save(tmp_path, text))
    assert (network.lans, network.links) == ((("Y", "R", "B", "M"),), (("M", "C"),))


@pytest.mark.parametrize(
    ("text", "lan"),
    [
        ('lans = [["PC-1", "PC-2", "PC-3"]]', ("PC-1", "PC-2", "PC-3")),
        (
            'lans = ["Lab PC", "Mail server", "Router"]',
            ("Lab PC", "Mail server", "Router"),
        ),
        ('lans = ["Lab PC, Mail, PC-3"]', ("Lab PC", "Mail", "PC-3")),
        ("lans = [[1, 2, 3]]", ("1", "2", "3")),
    ],
)
def test_names_are_not_split_at_their_own_spaces_or_hyphens(tmp_path, text, lan):
    assert read_topology(save(tmp_path, text)).lans == (lan,)


LAN = 'lans = [["A", "B", "C"]]\n'


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "at least 3"),
        ('lans = ["PC-1", "PC-2", "PC-3"]', "one node or two"),
        ("lans = [[A, B]]", "line 1"),
        ("lans = [[“A”, “B”]]", "straight quotes"),
        ("lans = " + "[" * 5000, "not valid TOML"),
        (LAN.encode("utf-16"), "UTF-8"),
        (LAN + 'links = [["D", "E"]]', "no path leads from D and E"),
        (LAN + 'nodes = ["A", "B", "C", "D"]', "no LAN or link reaches 'D'"),
        (LAN + 'nodes = ["A", "B"]', "names 'C'"),
        (LAN + 'nodes = ["A", "B", "C", "A"]', "A twice"),
        (LAN + 'links = [["c", "D"]]', "differ only in case"),
        (LAN + 'links = [["C", "C"]]', "twice"),
        (LAN + 'links = [["C", "D"], ["D", "C"]]', "listed twice"),
        (LAN + 'links = [["C", "D", "E"]]', "exactly 2"),
        (LAN + 'links = [["C", 1.5]]', "not a list of names"),
        (LAN + 'links = [["C", "<b>"]]', "cannot name a node"),
        (LAN + 'links = [["C", "=1+1"]]', "cannot name a node"),
        (LAN + 'lnks = [["C", "D"]]', "'lnks' is not in the format"),
        (LAN + "version = 2", "upgrade"),
        (LAN + '[layout]\nlinks = [["C", "D"]]', "top of the file"),
        (LAN + "[layout]\nA = [0, 0]", "lacks B and C"),
        (LAN + "[layout]\nA = [0, nan]", "a column and a row"),
        (LAN + "[layout]\nA = [0, 0]\nB = [0, 0]\nC = [1, 0]", "same place"),
        (LAN + "[layout]\nA = [0, 0]\nB = [0, 1]\nC = [0, 2]", "B stands in the way"),
    ],
)
def test_a_mistake_names_the_file_and_the_cause(tmp_path, text, cause):
    with pytest.raises(InputError, match=r"net\.toml") as raised:
        new_test(save(tmp_path, text))
    assert cause in str(raised.value)


@pytest.mark.parametrize(
    "text", [f"lans = [{list(range(21))}]", f'lans = [["A", "B", "{"C" * 25}"]]', "#" * 200_000]
)
def test_limits(tmp_path, text):
    with pytest.raises(LimitError):
        read_topology(save(tmp_path, text))


def test_a_saved_test_of_version_1_opens(tmp_path):
    (tmp_path / "test.json").write_text(
        '{"format": "examlens path test", "version": 1, "topology": {"title": "Lab", "lans": '
        '[["A", "B", "C"]], "links": [], "layout": {"A": [0, 0], "B": [1, 0], "C": [2, 0]}}, '
        '"twin_names": {"A": "G", "B": "V", "C": "S"}, "paths": [["A", "C"], ["A", "B", "C"]]}'
    )
    key = dict(load_test(tmp_path).key.to_numpy())
    assert key == {"AC": "yes", "ABC": "no", "GS": "yes", "GVS": "no"}


@pytest.mark.parametrize(
    "damage", [('"paths"', '"x"'), ('"Y": "G"', '"Y": "V"'), ('["B", "R"]', "[]")]
)
def test_a_damaged_test_is_refused(tmp_path, damage):
    (tmp_path / "test.json").write_text(new_test().to_json().replace(*damage))
    with pytest.raises(InputError, match="damaged"):
        load_test(tmp_path)
