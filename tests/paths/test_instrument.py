from itertools import combinations, permutations
from xml.etree import ElementTree

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from examlens import InputError
from examlens.paths import published, rules, selection
from examlens.paths.drawing import Diagram
from examlens.paths.instrument import build_test, load_test, new_test
from examlens.paths.topology import Topology
from examlens.paths.wiring import HALF_BOX, wire

VALID = ["BR", "CM", "RM", "BY", "YB", "CMY", "MR", "YM", "RB", "MC", "YMC", "BMC"]
WRONG = ["BMY", "YMBR", "YBC", "CY", "YRB", "CMRY", "YRBMC", "MBR", "BC"]
TWIN_VALID = ["AV", "XS", "VS", "AG", "GA", "XSG", "SV", "GS", "VA", "SX", "GSX", "ASX"]
TWIN_WRONG = ["ASG", "GSAV", "GAX", "XG", "GVA", "XSVG", "GVASX", "SAV", "AX"]


@st.composite
def topologies(draw):
    nodes = list("ABCDEFGHIJKL")[: draw(st.integers(3, 12))]
    groups = st.lists(st.sampled_from(nodes), min_size=2, max_size=5, unique=True).map(tuple)
    lans = draw(st.lists(groups, max_size=3, unique_by=frozenset))
    links = draw(st.lists(st.sampled_from(list(combinations(nodes, 2))), max_size=4, unique=True))
    graph = reference_graph(lans + links)
    graph.add_nodes_from(nodes)
    for node in nodes:
        if not nx.has_path(graph, "A", node):
            links.append(
                (draw(st.sampled_from(sorted(nx.node_connected_component(graph, "A")))), node)
            )
            graph.add_edge(*links[-1])
    return Topology(tuple(lans), tuple(links))


def reference_graph(groups):
    return nx.compose_all([nx.Graph(), *map(nx.complete_graph, groups)])


def test_the_published_form_is_the_default_and_is_classified_as_published():
    expected = dict.fromkeys(VALID + TWIN_VALID, "yes") | dict.fromkeys(WRONG + TWIN_WRONG, "no")
    assert dict(new_test().key.to_numpy()) == expected


def test_the_rules_derive_the_papers_examples():
    causes = {"".join(path): found for path, found in rules.causes(published.PROBLEM).items()}
    assert "no order" in causes["CYB"]
    assert causes["BMY"] == causes["YMBR"] == ("no order",)
    assert causes["YRBMC"] == ("LAN as path",)
    assert causes["BC"] == causes["BMC"] == ("omit bridge",)
    assert causes["YRB"] == ("LAN as path", "commit bridge")
    assert causes["CMY"] == ("LAN as path", "omit bridge", "reading order")
    assert all(causes[path] for path in WRONG)


def test_reading_order_follows_each_layout():
    first, second = (set(p.indicators["reading order"]) for p in new_test().problems)
    assert first == {"BR", "CM", "BY", "CMY", "MR"}
    assert second == {"XS", "VS", "GA", "GS", "VA", "GSX", "ASX"}


def test_the_criterions_shortest_path_on_the_page_has_the_most_hops():
    network, choices = published.CRITERION, published.CRITERION_CHOICES
    drawn = {
        letter: np.hypot(*np.diff([network.layout[node] for node in path], axis=0).T).sum()
        for letter, path in choices.items()
    }
    assert all(nx.is_path(network.graph, path) for path in choices.values())
    assert [k for k in choices if tuple(choices[k]) in network.valid] == [published.CRITERION_KEY]
    assert min(drawn, key=drawn.get) == max(choices, key=lambda letter: len(choices[letter]))


@given(topologies())
def test_any_network_gets_a_right_key_a_true_twin_and_a_clean_drawing(network):
    test = build_test(network)
    graphs = []
    for problem in test.problems:
        graph = reference_graph(problem.network.lans + problem.network.links)
        pairs = permutations(graph, 2)
        shortest = {tuple(p) for a, b in pairs for p in nx.all_shortest_paths(graph, a, b)}
        assert problem.network.valid == shortest
        assert problem.key == {name: path in shortest for name, path in problem.options.items()}
        assert len(problem.key) == len(test.paths)
        assert_clean(problem.network)
        graphs.append(graph)
    assert nx.utils.graphs_equal(graphs[0], reference_graph(network.lans + network.links))
    assert nx.utils.graphs_equal(nx.relabel_nodes(graphs[0], test.twin_names), graphs[1])
    assert not set(graphs[0]) & set(graphs[1])
    first, second = (problem.network for problem in test.problems)
    forward = {tuple(test.twin_names[n] for n in path) for path in rules.reading_order(first)}
    assert forward != rules.reading_order(second)


def assert_clean(network):
    """No line enters a box but its own, and each LAN is drawn in its listed order."""
    wiring = wire(network)
    lines = list(wiring.links.items())
    for lan, bus in zip(network.lans, wiring.buses, strict=True):
        lines.append(((), np.linspace((bus.left, bus.y), (bus.right, bus.y), 200)))
        for node, x in bus.taps.items():
            lines.append(((node,), np.linspace((x, wiring.places[node][1]), (x, bus.y))))
        steps = np.diff([wiring.places[node][0] for node in lan])
        assert (steps >= 0).all() or (steps <= 0).all()
    for ends, points in lines:
        inside = {
            n for n, at in wiring.places.items() if (abs(points - at) <= HALF_BOX).all(1).any()
        }
        assert inside == set(ends)
    drawing = ElementTree.fromstring(Diagram(network).svg())
    assert sorted(text.text for text in drawing.findall("{*}text")) == sorted(network.nodes)


def test_the_largest_tangle_can_still_be_drawn():
    rng = np.random.default_rng(1)
    nodes = [f"N{i}" for i in range(20)]
    lans = tuple(tuple(rng.choice(nodes, 8, replace=False).tolist()) for _ in range(6))
    links = tuple((nodes[i % 20], nodes[(i + 1 + 6 * (i // 20)) % 20]) for i in range(30))
    for problem in build_test(Topology(lans, links)).problems:
        assert_clean(problem.network)


def test_a_link_bends_around_a_node_in_its_way():
    layout = {"A": (0, 0), "B": (10, 0), "C": (20, 0)}
    assert_clean(Topology((), (("A", "B"), ("B", "C"), ("A", "C")), layout))


def test_the_order_along_a_lan_is_the_one_that_is_drawn():
    test = build_test(Topology((("A", "B", "C"),), (), {"A": (1, 0), "B": (0, 0), "C": (2, 0)}))
    assert ("B", "A", "C") in rules.lan_as_path(test.network)


def confusion(test, paths):
    first, second = test.problems
    twins = [tuple(test.twin_names[node] for node in path) for path in paths]
    signatures = [(first.causes[a], second.causes[b]) for a, b in zip(paths, twins, strict=True)]
    return selection.confusion(sum(map(selection.separations, signatures)))


def test_the_choice_is_the_best_of_all_on_a_tiny_network():
    test = build_test(Topology((("A", "B", "C"),)), 4)
    pool = test.problems[0].causes
    mixed = [p for p in combinations(pool, 4) if 0 < len(test.network.valid.intersection(p)) < 4]
    assert confusion(test, test.paths) == pytest.approx(min(confusion(test, p) for p in mixed))


def test_a_chosen_form_separates_better_than_the_published_one():
    chosen, paper = new_test(length=21), new_test()
    assert confusion(chosen, chosen.paths) < confusion(paper, paper.paths)
    assert chosen.notes == []


@pytest.mark.parametrize("length", [4, 5, 12, 40])
def test_length_and_balance(length):
    key = new_test(length=length).problems[0].key
    assert len(key) == length
    assert length // 3 <= sum(key.values()) <= length - length // 3


def test_too_long_a_test_is_refused():
    with pytest.raises(InputError, match="only 12 paths"):
        build_test(Topology((("A", "B", "C"),)), 13)


@pytest.mark.parametrize(
    ("network", "hidden"),
    [
        (Topology((tuple("ABCD"),)), {"omit bridge"}),
        (Topology((), (tuple("AB"), tuple("BC"), tuple("CD"))), {"LAN as path", "commit bridge"}),
        (published.PROBLEM, set()),
    ],
)
def test_it_says_what_a_network_cannot_reveal(network, hidden):
    notes = " ".join(build_test(network).notes)
    assert {rule for rule in rules.RULES if f"cannot reveal “{rule}”" in notes} == hidden


def test_a_saved_test_comes_back_the_same(tmp_path):
    test = build_test(Topology((("Lab PC", "Café", "R&D"),), (("R&D", "Mail"),)))
    (tmp_path / "test.json").write_text(test.to_json())
    assert load_test(tmp_path).tables()["paths"].equals(test.tables()["paths"])
