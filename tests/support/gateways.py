"""ClusterShell's tree mode in the lab."""

from support.lab import Lab
from support.needs import require_program


def route_through_gateways(lab: Lab, count: int) -> dict[str, str]:
    """Makes the first nodes user1's gateways from login to the rest. Gives the gateway of each of those."""
    require_program("clush")
    gateways, leaves = lab.nodes[:count], lab.nodes[count:]
    routes = [f"login: {','.join(gateways)}"]
    routes += [f"{gateway}: {','.join(leaves[index::count])}" for index, gateway in enumerate(gateways)]
    login = lab.on("login")
    login.output("mkdir", "-p", ".config/clustershell")
    login.write(".config/clustershell/topology.conf", "\n".join(["[routes]", *routes, ""]))
    return {leaf: gateways[index % count] for index, leaf in enumerate(leaves)}
