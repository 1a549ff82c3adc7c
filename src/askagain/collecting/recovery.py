"""What earlier runs left unfinished in the store."""

from askagain.collecting.batches import Batch
from askagain.collecting.providers import costs, parse
from askagain.collecting.records import Model, Question
from askagain.collecting.spending import cost_of
from askagain.collecting.store import Store
from askagain.collecting.study import Study


def parse_stored_replies(store: Store, study: Study) -> None:
    for call, name, provider, requested, raw in store.unparsed():
        reply = parse(provider, raw)
        store.record_reply(call, reply, cost_of(_model(study, name, provider, requested), reply))


def price_unpriced_calls(store: Store, study: Study, batch: Batch) -> None:
    """A price may be given together with a cap, after some of the batch was bought. That part counts too."""
    with store.connection as connection:
        unpriced = connection.execute("SELECT id FROM calls WHERE batch = ? AND charged IS NULL", (batch.id,))
        for (call,) in unpriced.fetchall():
            name, provider, requested, prompt, search, raw = connection.execute(
                "SELECT model_name, provider, requested_model, prompt, search, raw FROM calls "
                "JOIN questions ON questions.id = question WHERE calls.id = ?",
                (call,),
            ).fetchone()
            model = _model(study, name, provider, requested)
            cost = None if raw is None else cost_of(model, parse(provider, raw))
            charged = costs.most_cost(Question(model, "", prompt, search=bool(search))) if cost is None else cost
            connection.execute("UPDATE calls SET cost = ?, charged = ? WHERE id = ?", (cost, charged, call))


def _model(study: Study, *identity: str) -> Model:
    """With the study's prices, if it is still in the study."""
    name, provider, requested = identity
    known = (*study.models, *filter(None, [study.judge]))
    return next((m for m in known if (m.name, m.provider, m.model) == identity), Model(name, provider, requested))
