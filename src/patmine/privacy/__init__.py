"""Mining without exposing people. Each function says what it protects, and what it does not.

Everything random here comes from the system, so no result can be repeated from a seed.
"""

from patmine.privacy.anonymity import Anonymity, measure_anonymity
from patmine.privacy.audit import audit
from patmine.privacy.differential import mine_private_contrasts, mine_private_itemsets
from patmine.privacy.estimates import Estimates, estimate_counts, mine_perturbed
from patmine.privacy.hiding import Sanitized, hide_itemsets, hide_rules
from patmine.privacy.joint import mine_jointly
from patmine.privacy.mondrian import anonymize
from patmine.privacy.perturbation import add_noise, perturb, randomize
from patmine.privacy.release import Release
from patmine.privacy.result import PrivateContrasts, PrivateItemsets

__all__ = [
    "Anonymity",
    "Estimates",
    "PrivateContrasts",
    "PrivateItemsets",
    "Release",
    "Sanitized",
    "add_noise",
    "anonymize",
    "audit",
    "estimate_counts",
    "hide_itemsets",
    "hide_rules",
    "measure_anonymity",
    "mine_jointly",
    "mine_perturbed",
    "mine_private_contrasts",
    "mine_private_itemsets",
    "perturb",
    "randomize",
]
