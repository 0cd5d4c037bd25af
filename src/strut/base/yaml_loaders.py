"""Loaders for untrusted YAML. They raise `TooComplex` before any value is built.

A few lines of aliases can stand for gigabytes, so each node's expanded size is added up as it is read.
"""

from typing import Any

import yaml

from strut.base.nesting_limits import DEEPEST, TooComplex, too_deep

FREE_CHARACTERS = 1_000_000
MOST_EXPANSION = 100
NODE_CHARACTERS = 10
"""What a node counts for beside its text."""


class SafeLoader(yaml.SafeLoader):
    def __init__(self, text: str) -> None:
        super().__init__(text)
        self._largest = FREE_CHARACTERS + MOST_EXPANSION * len(text)
        self._depth = 0
        self._measures: dict[yaml.Node, tuple[int, int]] = {}
        """The size and the height of each finished node, with its aliases expanded."""

    def fetch_flow_collection_start(self, token: Any) -> None:
        """The scanner runs ahead of the nodes, and slows with every open bracket."""
        if self.flow_level >= DEEPEST:
            raise too_deep()
        super().fetch_flow_collection_start(token)

    def compose_node(self, parent: yaml.Node | None, index: yaml.Node | int | None) -> yaml.Node:
        if self._depth >= DEEPEST:
            raise too_deep()
        is_alias = self.check_event(yaml.AliasEvent)
        self._depth += 1
        node = super().compose_node(parent, index)
        self._depth -= 1
        if not is_alias:
            self._measures[node] = self._measure(node)
        elif node not in self._measures:
            raise TooComplex("has an alias inside its own anchor, so it never ends")
        return node

    def _measure(self, node: yaml.Node) -> tuple[int, int]:
        if isinstance(node, yaml.ScalarNode):
            return NODE_CHARACTERS + len(node.value), 1
        is_mapping = isinstance(node, yaml.MappingNode)
        children = [child for pair in node.value for child in pair] if is_mapping else node.value
        size = NODE_CHARACTERS + sum(self._measures[child][0] for child in children)
        height = 1 + max((self._measures[child][1] for child in children), default=0)
        if size > self._largest:
            raise TooComplex(f"has aliases that expand past the limit of {self._largest:,} characters")
        if height > DEEPEST:
            raise too_deep()
        return size, height


class TextLoader(SafeLoader):
    """Loads every scalar as a string, and ignores tags."""

    yaml_implicit_resolvers = {}
    yaml_constructors = {}

    construct_mapping = yaml.BaseLoader.construct_mapping
