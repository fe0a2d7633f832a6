"""What a family of rules provides to the engine's schedules."""

from popsim.agents.batch import Batch
from popsim.agents.world import NOBODY, Part, World
from popsim.core.compiled import signed, unsigned
from popsim.core.stream import Stream, below

_NO_ROLE_MODEL = 2**32 - 1  # beyond any agent's number


class Revising(Part):
    """A revision has two stages, so that the many that cannot change anything stay cheap."""

    def propose(self, world: World, agent: int, stream: Stream) -> tuple[int, bool]:
        """The agent that this one looks at, if any, and whether a switch is possible at all."""
        return agent, True

    def decide(self, world: World, agent: int, role_model: int, stream: Stream) -> tuple[int, int]:
        """The strategy that the rule gives the agent, and whom it has that from, or `NOBODY`."""
        return world.strategy_of(role_model), role_model

    def prepare(self, world: World, stream: Stream) -> None:
        """Get ready for a synchronous step, or for a first asynchronous event."""

    def pick(self, world: World, stream: Stream) -> tuple[int, int, bool]:
        """The agent whose turn it is in an asynchronous event, if any, and its proposal."""
        agent = below(stream, world.structure.size)
        role_model, may_switch = self.propose(world, agent, stream)
        return agent, role_model, may_switch

    def follow(self, world: World, agent: int, stream: Stream) -> None:
        """Follow a switch in an asynchronous event."""

    def agent_at(self, world: World, place: int) -> int:
        """The agent that a batch lists as `place`. A lane may list seats in place of agents."""
        return place

    def revise(self, world: World, batch: Batch, count: int, listed: int, stream: Stream) -> int:
        """Let the batch's `count` revisers decide. Returns how many switches are listed then."""
        waiting = 0
        for k in range(count):
            agent = signed(batch.revisers[k])
            role_model, may_switch = self.propose(world, agent, stream)
            only_mutates = world.agents.may_mutate() and not may_switch
            batch.revisers[unsigned(waiting)] = agent
            batch.role_models[unsigned(waiting)] = _NO_ROLE_MODEL if only_mutates else role_model
            waiting += may_switch | only_mutates  # without a branch, which would be mispredicted
        for k in range(waiting):
            agent, role_model = signed(batch.revisers[k]), signed(batch.role_models[k])
            if world.agents.may_mutate() and role_model == _NO_ROLE_MODEL:
                chosen, source = world.strategy_of(agent), NOBODY
            else:
                chosen, source = self.decide(world, agent, role_model, stream)
            new, changes = world.agents.stage(world, listed, agent, chosen, source, stream)
            listed = batch.note(listed, agent, new, changes)
        return listed
