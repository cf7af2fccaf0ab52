# The plug-in that records where ranks and threads run.

$(call plugin,placement,hwloc,lib/modes/placement/plugin/*.c)
