"""Print the table of ops in docs/milrun.md."""

from collections import defaultdict

from milrun.ops import OPS

families = defaultdict(list)
for name, function in sorted(OPS.items()):
    families[function.__module__.rpartition(".")[2]].append(f"`{name}`")
print(f"| family | ops ({len(OPS)}) |\n| --- | --- |")
for family, names in sorted(families.items()):
    print(f"| {family} | {', '.join(names)} |")
