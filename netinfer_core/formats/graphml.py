"""GraphML networks."""

import re

from netinfer_core.base.errors import NetinferError
from netinfer_core.formats import limits
from netinfer_core.formats.contents import Graph
from netinfer_core.formats.format import Format
from netinfer_core.formats.inputs import Input
from netinfer_core.formats.inquiry import Inquiry


class GraphMl(Format, kind="graphml", label="GraphML"):
    """A true network. An undirected edge is a link each way."""

    def recognises(self, file: Input) -> bool:
        start = file.head[:4096].replace(b"\0", b"")
        return bool(re.match(rb"\W*<", start)) and b"graphml" in start

    def read(self, file: Input, inquiry: Inquiry) -> Graph:
        import networkx as nx

        limits.check(file.size, limits.MOST_XML_BYTES, "bytes")
        with file.open() as stream:
            data = stream.read()
        if b"<!ENTITY" in data.replace(b"\0", b""):
            raise NetinferError("It declares XML entities, which are not read. Export it again.")
        graph = nx.parse_graphml(data)
        # igraph and Gephi number their nodes, and keep the names beside them.
        names = {
            node: str(about.get("name", about.get("label", node)))
            for node, about in graph.nodes(data=True)
        }
        links = graph.to_directed().edges(data="weight", default=1.0)
        return Graph(list(names.values()), [(names[a], names[b], float(w)) for a, b, w in links])
