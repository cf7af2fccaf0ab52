"""Builds modes outside the tree, against the installed header."""

from harness import PREFIX


def build_plugin(work, source, name, *flags):
    """Returns the environment that finds it."""
    found = work.run(
        ["pkg-config", "--cflags", "ranktap"], env={"PKG_CONFIG_PATH": PREFIX / "lib/pkgconfig"}
    )
    flags = ["-shared", "-fPIC", "-Wall", "-Werror", *found.stdout.split(), *flags]
    work.run(["cc", *flags, source, "-o", name])
    return {"RANKTAP_PLUGIN_PATH": f"{work / 'absent'}:{work.folder}"}
