"""Writes a starting corpus for each fuzz target into FOLDER/TARGET. Usage: seed.py FOLDER"""

import bz2
import gzip
import io
import lzma
import struct
import sys
import zipfile
from pathlib import Path

ROWS = "".join(f"{i % 7},{i * 3 % 11},{i % 4}.5\n" for i in range(20))
EDGES = [
    ROWS,
    "20 20\n" + "".join(f"{i} {i // 2}\n" for i in range(20)),
    'Title\r\n\r\n;Source;Target;Weight;time\r\n0;"a; ""b""\nc";Zoë;1,5;1600000000\r\n1;b;Zoë;2;1600000001\r\n',
    "# Nodes: 3 Edges: 2\n# FromNodeId\tToNodeId\n1\t2\n2 3\n#node\t9\n",
    "% sym positive\n% 2 3 3\n1 2 1 1247658439\r2 3 1e-3 1247658440",
    "a b {'weight': np.float64(4.0), 'c': {'x': 1}}\nb #c {}\n",
    'sep=|\n"from"|"to"\n"1"|1.0|2.0\n"2"|2.0|3.0\n',
]
PACKED = [*(module.compress(ROWS.encode()) for module in (gzip, bz2, lzma)), ROWS.encode("utf-16")]
MARKET = [
    "%%MatrixMarket matrix coordinate real symmetric\n% note\n4 4 2\n2 1 0.5\n3 3 1D+2\n",
    "%%MatrixMarket matrix array integer general\n2 2\n0\n1\n1\n0\n",
]
METIS = ["% note\n3 2 011 2\n1 1 2 5\n1 1 1 5 3 2\n1 1 2 2\n", "4 2\n2\n1 3\n2\n\n"]
PAJEK = ['*Network n\n*Vertices 3\n1 "a b"\n3 c\n*Arcs\n1 2 2 c Red\n*Edgeslist\n2 3 1\n*Matrix\n0 1 0\n1 0 0\n0 0 0\n']
PETSC = [struct.pack(f">8{index}2d", 1211216, 2, 2, 2, 1, 1, 1, 0, 1.5, 1.5) for index in "iq"]
GML = [
    '# note\ngraph [ directed 1 node [ id 1 label "a&#233;&amp;\nb" value 2 graphics [ x 1 ] ] node [ id 2 name x ]\n'
    "edge [ source 1 target 2 value 2.5 weight 1 ] ]"
]
GRAPHML = [
    '<graphml><key id="w" for="edge" attr.name="weight"><default>2</default></key><key id="label"/><key id="value"/>'
    '<graph edgedefault="directed"><node id="a"><data key="label">A</data><data key="value">1</data><graph>'
    '<node id="b"/></graph></node><edge source="a" target="b"><data key="w">3</data></edge></graph></graphml>'
]
LISTS = [
    "c x\np edge 3 2\ne 1 2\na 2 3 4\n",
    "0 1 2\n1: 2\n3\n",
    ",a,b\na,0,1.5\nb,,0\n",
    "# a\nb 2\n# b\nc\n",
    "a\tpp\tb\tc\nd\n",
]
NODES = [
    "Title\nnode,community\n1,x\na,y\n2,NA\n",
    "1 2 3\n4\na b\n",
    "*Partition p\n*Vertices 4\n1\n1\n2\n2\n",
    "1\t0\t1.5\tred\n2\t1\t0\tblue\na\t1\t1\tred\n",
    ";0;1\n1;0,5;2\n2;1;3\n",
    '# path flow name node_id\n1:1 0.5 "a" 1\n2:1:1 0.5 "b" 2\n*Links\n1 2 0.1\n',
    "# state_id module flow node_id\n7 1 0.5 1\n8 2 0.5 2\n",
    *MARKET,
]


def sparse_recipe(group):
    """See hdf5.c. An item is: whether an attribute, group, name, type, dimensions, extents, values."""
    items = [
        (0, group, 0, 0, 1, 5, 0, 1, 2, 3, 4),
        (0, group, 1, 2, 1, 4, 1, 0, 3, 2),
        (0, group, 2, 1, 1, 4, 2, 2, 1, 1),
    ]
    return b"".join(map(bytes, [*items, (1, group, 3, 0, 1, 2, 4, 4), (1, group, 15, 6, 0, 1)]))


OBSERVATIONS = bytes((0, 3, 4, 6, 1, 4, 3, 4, 5, 6, 0, 4, 6, 2, 1, 4, 0, 1, 200, 1, 0, 4, 7, 7, 1, 2, 3, 4))
DENSE = bytes((0, 0, 9, 5, 2, 4, 4, *range(16)))
IDS = bytes((0, 0, 12, 0, 1, 4, 1, 2, 3, 4))
RECIPES = [sparse_recipe(0), sparse_recipe(1) + OBSERVATIONS, sparse_recipe(2) + OBSERVATIONS, DENSE, DENSE + IDS]


def npy(shape, values, code="b", kind="|i1"):
    header = repr({"descr": kind, "fortran_order": False, "shape": shape}).encode()
    return b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header + struct.pack(f"<{len(values)}{code}", *values)


def sparse_parts(form, shape=(4,), **indices):
    parts = {name: npy((len(values),), values) for name, values in (indices | {"shape": [4, 4]}).items()}
    return parts | {"format": npy((), form, kind="|S3"), "data": npy(shape, [1, 2, 3, 4])}


def zipped(parts):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, part in parts.items():
            archive.writestr(f"{name}.npy", part)
    return packed.getvalue()


ARRAYS = [npy((4, 2), range(8)), npy((4, 3), range(12), "e", "<f2"), npy((4, 4), range(16), "f", "<f4")]
ARCHIVES = [
    sparse_parts(b"csr", indptr=[0, 1, 1, 3, 4], indices=[1, 0, 3, 2]),
    sparse_parts(b"bsr", (2, 2, 1), indptr=[0, 1, 2], indices=[1, 3]),
    sparse_parts(b"coo", row=[0, 1, 2, 3], col=[1, 0, 3, 2]),
    sparse_parts(b"dia", (2, 2), offsets=[-1, 1]),
    {"edge_index": npy((2, 3), range(6)), "edge_weight": npy((3,), range(3)), "num_nodes": npy((), [9])},
]
PARTS = [b"\n--\n".join(f"{name}.npy\0".encode() + part for name, part in parts.items()) for parts in ARCHIVES]

# Each seed is the byte that chooses the reader, and a file.
CORPORA: dict[str, list[tuple[int, str | bytes]]] = {
    "edges": [(choice, data) for choice in (0, 3, 220) for data in [text.encode() for text in EDGES] + PACKED],
    "matrices": [(choice, text) for choice, texts in enumerate((MARKET, METIS, PAJEK)) for text in texts]
    + [(3, data) for data in PETSC]
    + list(enumerate(LISTS, 4)),
    "webgraph": [(4, bytes([5, 7 + 8 * 2, 3]) + bytes([0x27, 0x5A, 0xF3, 0x99, 0xFF] * 3))],
    "markup": [(choice, text) for choice, texts in enumerate((GML, GRAPHML, GML, GRAPHML)) for text in texts],
    "hdf5": [(choice, recipe) for choice in range(8) for recipe in RECIPES],
    "arrays": [(choice, data) for choice in range(8) for data in [*ARRAYS, *map(zipped, ARCHIVES)]]
    + [(choice, data) for choice in (8, 9, 15) for data in PARTS],
    "nodes": [(choice, text) for choice in range(14) for text in NODES],
}

for target, seeds in CORPORA.items():
    folder = Path(sys.argv[1], target)
    folder.mkdir(parents=True, exist_ok=True)
    for number, (choice, text) in enumerate(seeds):
        (folder / f"seed{number}").write_bytes(bytes([choice]) + (text if isinstance(text, bytes) else text.encode()))
