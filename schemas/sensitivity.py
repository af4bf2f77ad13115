"""Privacy degree: the elements that a message may hold, how much each matters, and the models that rate them."""

from typing import Annotated, Literal, NamedTuple

from msgspec import Meta, Struct

from hushfilter.schemas.traffic import Id


class Element(NamedTuple):
    name: str
    group: str
    #: The default policy, from 0 to 1.
    severity: float


#: In the order of the columns of every element matrix.
ELEMENTS = (
    Element("code", "credentials", 1.0),
    Element("password", "credentials", 1.0),
    Element("card", "finance", 1.0),
    Element("account", "finance", 0.7),
    Element("balance", "finance", 0.5),
    Element("amount", "finance", 0.2),
    Element("address", "contact", 0.5),
    Element("phone", "contact", 0.3),
    Element("email", "contact", 0.3),
    Element("identifier", "special", 1.0),
    Element("health", "special", 0.7),
    Element("time", "time", 0.1),
    Element("url", "link", 0.1),
)
NAMES = tuple(element.name for element in ELEMENTS)
GROUPS = tuple(dict.fromkeys(element.group for element in ELEMENTS))

#: The severity or degree at which each of levels 1 to 4 begins.
CUTS = (0.15, 0.45, 0.65, 0.9)
TOP_LEVEL = len(CUTS)

HIDDEN_UNITS = 8
MAX_DEPTH = 8
MAX_FILE_BYTES = 32 << 20

Weight = Annotated[float, Meta(ge=-1e6, le=1e6)]
Score = Literal["gini", "max"]


class Sensitivity(Struct, gc=False):
    """One message's rating. It holds nothing of the text."""

    id: Id
    degree: float
    level: int
    elements: tuple[str, ...]


class Network(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """From a message's elements to its degree. It is not differentially private."""

    version: Literal[1] = 1
    #: Each element's weight within its group.
    weights: dict[str, Annotated[float, Meta(ge=0, le=1)]]
    #: A row for each group and a last one of biases, with a column for each hidden unit.
    hidden: list[Annotated[list[Weight], Meta(min_length=HIDDEN_UNITS, max_length=HIDDEN_UNITS)]]
    #: One for each hidden unit, and the bias.
    output: Annotated[list[Weight], Meta(min_length=HIDDEN_UNITS + 1, max_length=HIDDEN_UNITS + 1)]

    def __post_init__(self) -> None:
        if set(self.weights) != set(NAMES) or len(self.hidden) != len(GROUPS) + 1:
            raise ValueError("the network was made for other elements or groups")


class Growth(Struct, frozen=True):
    """How a private tree is grown."""

    epsilon: Annotated[float, Meta(ge=0.001, le=1000)] = 1.0
    depth: Annotated[int, Meta(ge=1, le=MAX_DEPTH)] = 3
    score: Score = "gini"


class Attribute(Struct, frozen=True):
    name: str
    #: Each of its categories as a condition, such as "health = priority".
    categories: tuple[str, ...]


class Split(Struct, frozen=True):
    attribute: int
    #: For each category: the next split, or the number of a class.
    branches: tuple[Split | int, ...]


class Tree(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    version: Literal[1] = 1
    #: What growing it spent of each record's privacy.
    epsilon: float
    label: str
    classes: tuple[str, ...]
    attributes: tuple[Attribute, ...]
    root: Split | int

    def __post_init__(self) -> None:
        self._check(self.root, 0)

    def _check(self, node: Split | int, depth: int) -> None:
        if isinstance(node, int):
            if not 0 <= node < len(self.classes):
                raise ValueError("a leaf names no class")
            return
        if depth == MAX_DEPTH or not 0 <= node.attribute < len(self.attributes):
            raise ValueError("a split is too deep, or names no attribute")
        if len(node.branches) != len(self.attributes[node.attribute].categories):
            raise ValueError("a split lacks a branch for each category")
        for branch in node.branches:
            self._check(branch, depth + 1)
