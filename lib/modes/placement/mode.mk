# The plug-in that records where ranks and threads run.

$(call plugin,placement,hwloc@2.0,lib/modes/placement/plugin/*.c)
