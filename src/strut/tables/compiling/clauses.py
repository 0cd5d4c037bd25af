"""The parts of one SELECT. Each exact step of a plan runs its own, and together they are the answer's query."""

from strut.base.data_model import Data
from strut.tables.table import quoted


class Clauses(Data):
    select: list[str] = []
    joins: list[str] = []
    where: list[str] = []
    group: list[str] = []
    """Selected as well, before the rest."""
    order: list[str] = []
    limit: int | None = None

    def __add__(self, later: "Clauses") -> "Clauses":
        """A later step narrows the rows further, and decides what is given of them."""
        return Clauses(
            select=later.select or self.select,
            joins=[*self.joins, *later.joins],
            where=[*self.where, *later.where],
            group=later.group or self.group,
            order=later.order or self.order,
            limit=later.limit or self.limit,
        )

    def sql(self, table: str) -> str:
        parts = {
            "SELECT": ", ".join([*self.group, *self.select]) or "*",
            "FROM": " ".join([quoted(table), *self.joins]),
            "WHERE": " AND ".join(self.where),
            "GROUP BY": ", ".join(str(at) for at, _ in enumerate(self.group, 1)),
            "ORDER BY": ", ".join(self.order),
            "LIMIT": self.limit,
        }
        return " ".join(f"{keyword} {text}" for keyword, text in parts.items() if text)
