"""What a plan takes for today's fleet, where each site has its own."""

from collections.abc import Sequence

from sizer.codes import AS_DEPLOYED
from sizer.errors import Diagnostic
from sizer.model.fleet import smallest, weight
from sizer.model.proposal import Proposal, ServiceProposal


def least_of_sites(sites: Sequence[ServiceProposal]) -> ServiceProposal:
    """Return a proposal that passes only if each site's does. It lacks a role that some site lacks."""
    warnings = list(dict.fromkeys(warning for site in sites for warning in site.warnings))
    notes = list(dict.fromkeys(note for site in sites for note in site.notes))
    roles = {}
    for role in sites[0].roles:
        proposals = [site.roles[role] for site in sites if role in site.roles]
        if len(proposals) == len(sites):
            roles[role] = _least(proposals)
            if any(proposal.fleet != proposals[0].fleet for proposal in proposals):
                notes.append(Diagnostic(AS_DEPLOYED, "its sites differ, and the least stands for each", role=role))
    return ServiceProposal(roles, warnings, notes)


def _least(proposals: Sequence[Proposal]) -> Proposal:
    """Return the one with the fewest nodes, at the smallest size of any. No site's disk may shrink."""
    least = min(proposals, key=lambda own: (own.fleet.nodes, weight(own.fleet.vcpu, own.fleet.memory)))
    size = smallest([proposal.fleet for proposal in proposals])
    largest_disk = max(max(own.fleet.disk or 0, own.allowed.least_disk) for own in proposals)
    return least._replace(
        fleet=size._replace(nodes=least.fleet.nodes, autoscaler=least.fleet.autoscaler),
        allowed=least.allowed._replace(least_disk=largest_disk),
    )
