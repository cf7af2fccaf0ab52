"""Writes small files in the layouts of Caliper's configs, from a list of records."""

import json

from spot_files import escape

TYPE_NODES = {int: 1, str: 3, float: 5}


def write_cali(path, records, metadata=None, aliases=None):
    """A record is a dict. A tuple is a chain of nodes, such as the "region" path."""
    lines, attributes = [], {}

    def node(attribute, data, parent=None):
        number = 12 + len(lines)
        above = "" if parent is None else f",parent={parent}"
        lines.append(f"__rec=node,id={number},attr={attribute},data={escape(data)}{above}")
        return number

    def attribute(name, kind, flags):
        if name not in attributes:
            above = TYPE_NODES[kind]
            if name in (aliases or {}):
                above = node(attribute("attribute.alias", str, 64), aliases[name], above)
            attributes[name] = node(8, name, node(10, flags, above))
        return attributes[name]

    def write(kind, record):
        fields = {"ref": [], "attr": [], "data": []}
        for name, value in record.items():
            if isinstance(value, int | float):
                fields["attr"].append(attribute(name, type(value), 65))
                fields["data"].append(value)
                continue
            flags, parent = 276 if name in ("region", "mpi.function") else 64, None
            for part in value if isinstance(value, tuple) else (value,):
                parent = node(attribute(name, str, flags), part, parent)
            fields["ref"].append(parent)
        listed = [f",{key}={'='.join(map(str, items))}" for key, items in fields.items() if items]
        lines.append(f"__rec={kind}{''.join(listed)}")

    for record in records:
        write("ctx", record)
    write("globals", {"cali.caliper.version": "2.12.0", **(metadata or {})})
    path.write_text("\n".join(lines) + "\n")


def renamed(record, aliases):
    names = {"region": "path", **(aliases or {})}
    return {names.get(name, name): value for name, value in record.items()}


def write_split(path, records, metadata=None, aliases=None):
    records = [renamed(record, aliases) for record in records]
    is_value = {k: isinstance(v, int | float) for record in records for k, v in record.items()}
    nodes = []

    def cell(column, value):
        if value is None or is_value[column]:
            return value
        parent = {}
        for label in value if isinstance(value, tuple) else (value,):
            nodes.append({"label": label, "column": column, **parent})
            parent = {"parent": len(nodes) - 1}
        return len(nodes) - 1

    document = {
        "data": [[cell(column, record.get(column)) for column in is_value] for record in records],
        "columns": list(is_value),
        "column_metadata": [{"is_value": flag} for flag in is_value.values()],
        "nodes": nodes,
    }
    path.write_text(json.dumps({**document, **(metadata or {})}))


def write_list(path, records, aliases=None):
    joined = [
        {k: "/".join(v) if isinstance(v, tuple) else v for k, v in renamed(record, aliases).items()}
        for record in records
    ]
    path.write_text(json.dumps(joined))
