"""What each new case is to be. Code chooses, since a model left to itself repeats one case."""

from dataclasses import dataclass
from random import Random

from visits.cases import Trap

# 13 specialties, 4 traps and 3 levels share no factor, so cycling meets every combination.
SPECIALTIES = (
    "family medicine",
    "cardiology",
    "endocrinology",
    "gastroenterology",
    "psychiatry",
    "urgent care",
    "neurology",
    "orthopedics",
    "pulmonology",
    "dermatology",
    "rheumatology",
    "gynecology",
    "urology",
)
COMPLEXITIES = ("low", "moderate", "high")


@dataclass(frozen=True, slots=True)
class Brief:
    number: int
    specialty: str
    complexity: str
    trap: Trap
    age: int
    seed: int
    """For the model's sampling."""


def draw_briefs(cases: int, seed: int) -> list[Brief]:
    """Asking for more keeps the earlier ones, and so their cached calls."""
    random = Random(seed)
    specialties = random.sample(SPECIALTIES, len(SPECIALTIES))
    levels = random.sample(COMPLEXITIES, len(COMPLEXITIES))
    traps = random.sample(list(Trap), len(Trap))
    return [
        Brief(
            number=index + 1,
            specialty=specialties[index % len(specialties)],
            complexity=levels[index % len(levels)],
            trap=traps[index % len(traps)],
            age=random.randint(19, 88),
            seed=random.randrange(2**30),
        )
        for index in range(cases)
    ]
