"""Privacy degree: the elements that a message may hold, and how much each matters."""

from typing import NamedTuple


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
