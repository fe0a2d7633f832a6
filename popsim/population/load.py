"""Loading a population scenario: every check that can be made before the work starts."""

from dataclasses import replace

from popsim.core.errors import ScenarioError
from popsim.core.numbers import with_parameters
from popsim.population.clock import Clock, duration_of
from popsim.population.events import with_events
from popsim.population.keys import PopulationKeys, PopulationScenarioKeys, RevisionKeys
from popsim.population.outdated import resolve_population, resolve_revision
from popsim.population.phase import build_phase, read_game
from popsim.population.rates_checks import check_rates
from popsim.population.revision import read_rule
from popsim.population.scenario import Phase, PopulationScenario
from popsim.population.start import build_populations, read_placement, stated_size, too_small
from popsim.population.structures.catalog import STRUCTURES, read_imitation, read_structure
from popsim.population.structures.network import Network
from popsim.population.structures.own import FILE_KEYS
from popsim.rules.rule import NO_RULE
from popsim.scenario.document import Document, Overrides, Source, read_document
from popsim.scenario.kinds import has_learners
from popsim.scenario.scenario import fresh_seed
from popsim.scenario.schema import check_keys

_MOST_NAMES_IN_A_TITLE = 4


def load_scenario(
    source: Source,
    overrides: Overrides | None = None,
    *,
    rule_needed: bool = True,
    default_schedule: str | None = None,
    start_needed: bool = True,
) -> PopulationScenario:
    """Without `rule_needed`, a scenario that only names a user's rule loads, to be looked at.

    `default_schedule` replaces that of a rule which allows others. Without `start_needed`, the
    first strategy fills the population, whatever its shares and placement are.
    """
    as_loaded = not (overrides or default_schedule) and start_needed
    if isinstance(source, PopulationScenario) and as_loaded and source.revision.rule.runnable:
        return source
    document = read_document(source, overrides)
    if has_learners(document):
        raise ScenarioError(
            f"{document.name} is a scenario of learners, and this needs a population. "
            "Use popsim run or popsim.LearningModel, or give [game] alone."
        )
    with with_parameters(document.parameters):
        keys = _read_keys(document)
        network, imitation = _networks(keys.population, document)
        game, scope = read_game(keys, document.parameters, network)
        rule = read_rule(keys.revision, scope, needed=rule_needed)
        keys = resolve_revision(keys, rule, document, default_schedule)
        placement = read_placement(keys, network if start_needed else None, game)
        populations = build_populations(keys, game, network, placement, start_needed=start_needed)
        size = network.size if network else sum(population.size for population in populations)
        first = build_phase(keys, game, scope, rule, network, size)
        _check_effects(keys, first, network, imitation)
    duration = duration_of(keys)
    scenario = PopulationScenario(
        document=document,
        title=keys.title or _title(game.role_names or game.roles[0]),
        keys=keys,
        populations=populations,
        network=network,
        imitation=imitation,
        placement=placement,
        phases=(first,),
        # The steps follow from alpha, which can follow from the payoffs after every event.
        clock=Clock(duration, dt=duration, record_every=1),
        seed=fresh_seed() if keys.run.seed is None else keys.run.seed,
    )
    check_rates(scenario)
    return with_events(scenario)


def _read_keys(document: Document) -> PopulationScenarioKeys:
    keys = check_keys(PopulationScenarioKeys, document.data)
    if keys.rates and "revision" not in document.data:
        keys = keys.model_copy(update={"revision": RevisionKeys(rule=NO_RULE)})
    return keys.model_copy(update={"population": resolve_population(keys.population, document)})


def _title(strategies: tuple[str, ...]) -> str:
    title = " vs ".join(strategies[:_MOST_NAMES_IN_A_TITLE])
    return f"{title} ..." if len(strategies) > _MOST_NAMES_IN_A_TITLE else title


def _check_effects(
    keys: PopulationScenarioKeys, phase: Phase, network: Network | None, imitation: Network | None
) -> None:
    """Refuse what the rule, the game or the structure leaves without any effect."""
    rule, updates = phase.revision.rule, phase.attributes.updates
    if phase.rates and "birth" in phase.rates.given:
        copying = []
    else:
        copying = [f"agents.{each.name}.inherited" for each in phase.attributes if each.inherited]
    looks = "nearby" in rule.reads or (updates and "nearby" in updates.reads)
    if imitation and not looks:
        copying.append("population.imitation")
    if copying and not (rule.imitative and phase.revision.revises):
        raise ScenarioError(
            f"{copying[0]} has no effect, as the rule {rule.name} copies nobody.",
            code="no-effect",
            remedy="Remove it.",
        )
    if (
        phase.attributes
        and phase.revision.mutation
        and len(phase.environment.scope.strategies) == 1
    ):
        raise ScenarioError(
            "revision.mutation changes strategies, and this game has only one. For a trait to "
            f"mutate, set agents.{phase.attributes.names[0]}.mutation = "
            f"{{ chance = ..., sd = ... }}."
        )
    if keys.run.animation and not network:
        raise ScenarioError(
            "run.animation shows agents on a lattice or network.",
            remedy="Set population.structure.",
        )


def with_files_read(document: Document) -> Document:
    """The document with its networks in place of their files, for loading it many times."""
    with with_parameters(document.parameters):
        network, imitation = _networks(_read_keys(document).population, document)

    def with_graph(table: dict[str, object], read: Network | None) -> dict[str, object]:
        if not (read and read.own and "file" in table):
            return table
        kept = {key: value for key, value in table.items() if key not in FILE_KEYS}
        return kept | {"graph": read.own}

    population = with_graph(document.data.get("population", {}), network)
    if isinstance(second := population.get("imitation"), dict):
        population = population | {"imitation": with_graph(second, imitation)}
    return replace(document, data=document.data | {"population": population})


def _networks(keys: PopulationKeys, document: Document) -> tuple[Network | None, Network | None]:
    """The one on which agents play, and any other along which they copy."""
    size, second = stated_size(keys), keys.imitation
    if keys.size == 1 and keys.structure != "mixed":
        raise too_small("population")
    network = read_structure(keys.structure, keys.of_structure, size, document, "population")
    if not network and "placement" in keys.given():
        raise ScenarioError(
            "population.placement has no effect on structure = 'mixed'.",
            code="no-effect",
            remedy=f"Remove it, or set population.structure to {' or '.join(STRUCTURES)}.",
        )
    if not second:
        return network, None
    return network, read_imitation(second.structure, second.of_structure, network, document)
