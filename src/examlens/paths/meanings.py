"""Each misconception in words: what it is, for a teacher, and what to learn, for a student."""

from typing import NamedTuple


class Meaning(NamedTuple):
    short: str
    lesson: str


MEANINGS = {
    "no order": Meaning(
        "Treats a path as a set of nodes, in any order.",
        "You may be reading a path as a set of nodes. It is a sequence: each node must be directly "
        "connected to the next, and a shortest path never doubles back.",
    ),
    "LAN as path": Meaning(
        "Walks along the LAN line node by node.",
        "You may be reading the heavy line as a street that visits each node in turn. It is a LAN: "
        "any two nodes that hang from it are one step apart, however far apart they are drawn.",
    ),
    "omit bridge": Meaning(
        "Skips or misses the node that joins two parts of the network.",
        "You may be overlooking a bridge, a node that joins two parts of the network. A path from "
        "one part to the other goes through a bridge, and names it.",
    ),
    "commit bridge": Meaning(
        "Takes another node for a bridge.",
        "You may be sending paths through a node that they do not need. Within one LAN, "
        "information needs no go-between, and only a node connected to both parts is a bridge.",
    ),
    "reading order": Meaning(
        "Omits paths that run right to left, or upward.",
        "You may be looking only from left to right and from the top down. Information flows both "
        "ways: the reverse of a shortest path is a shortest path too.",
    ),
}
