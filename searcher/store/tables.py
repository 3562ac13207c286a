"""The store's tables. A change here needs a migration in `migrations/versions`."""

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Float,
    ForeignKey,
    Index,
    Integer,
    MetaData,
    Table,
    Text,
)

REVISION = "0001"
"""The newest migration. Knowing it saves importing Alembic to open a store that is up to date."""

metadata = MetaData(
    naming_convention={
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "fk": "fk_%(table_name)s_%(column_0_N_name)s",
        "pk": "pk_%(table_name)s",
    }
)

# Times are seconds since the Unix epoch.

searches = Table(
    "searches",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("name", Text, nullable=False, index=True),
    Column("key", Text, nullable=False),  # Of all that its decisions belong to.
    Column("state", Text, nullable=False),
    Column("message", Text),
    Column("definition", JSON, nullable=False),
    Column("baseline_id", ForeignKey("configs.id"), nullable=False),
    Column("incumbent_id", ForeignKey("configs.id"), nullable=False),
    Column("parent", Integer),  # The trial that made the incumbent.
    Column("spent", Integer, nullable=False),
    Column("checkpoint", JSON, nullable=False),
    Column("summary", JSON, nullable=False),
    Column("created_at", Float, nullable=False),
    Column("run_at", Float, nullable=False),  # When `run` last took it up.
    Column("updated_at", Float, nullable=False),
)

knob_values = Table(
    "knob_values",
    metadata,
    Column("fingerprint", Text, primary_key=True),
    Column("knob", Text, nullable=False),
    Column("name", Text, nullable=False),
    Column("spec", JSON, nullable=False),
    Column("models", JSON, nullable=False),  # The aliases of those that it calls.
)

configs = Table(
    "configs",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("key", Text, nullable=False, unique=True),
    Column("context", Text, nullable=False, index=True),  # The pipeline's and scorer's fingerprint.
    Column("fingerprints", JSON, nullable=False),  # Knob → the fingerprint of its value.
    Column("names", JSON, nullable=False),  # Knob → the name of its value.
)

visits = Table(
    "visits",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("key", Text, nullable=False, unique=True),
    Column("talk", Text, nullable=False, index=True),  # The same for one talk under any id or note.
    Column("name", Text, nullable=False),
    Column("strata", JSON, nullable=False),
    Column("transcript", Text),
    Column("note", Text),
)

search_visits = Table(
    "search_visits",
    metadata,
    Column("search_id", ForeignKey("searches.id"), primary_key=True),
    Column("visit_id", ForeignKey("visits.id"), primary_key=True, index=True),
    Column("slice", Text, nullable=False),
    Column("patient", Text),
)

evaluations = Table(
    "evaluations",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("search_id", ForeignKey("searches.id"), nullable=False),  # The search that paid for it.
    Column("config_id", ForeignKey("configs.id"), nullable=False),
    Column("visit_id", ForeignKey("visits.id"), nullable=False),
    Column("failure", Text),  # Why the pipeline gave nothing. A failure is logged, never reused.
    Column("metrics", JSON, nullable=False),
    Column("unscored", JSON, nullable=False),  # Metric → {reason, undefined}.
    Column("signature", Text),
    Column("seconds", Float, nullable=False),
    Column("note", Text),
    Column("transcript", Text),  # What the note was written from, unless it is the visit's own.
    Column("claims", JSON(none_as_null=True)),  # The verifier's findings, if it gave any.
    Index(None, "config_id", "visit_id"),
)

# The results that a search took in, in order.
results = Table(
    "results",
    metadata,
    Column("search_id", ForeignKey("searches.id"), primary_key=True),
    Column("position", Integer, primary_key=True, autoincrement=False),
    Column("config_id", ForeignKey("configs.id"), nullable=False),
    Column("evaluation_id", ForeignKey("evaluations.id"), nullable=False),
    Column("purpose", Text, nullable=False),
    Column("objective", Float),
    Index(None, "search_id", "config_id", "position"),
)

trials = Table(
    "trials",
    metadata,
    Column("search_id", ForeignKey("searches.id"), primary_key=True),
    Column("number", Integer, primary_key=True, autoincrement=False),
    Column("position", Integer),  # Its place in the order of decision.
    Column("parent", Integer),
    Column("knob", Text, nullable=False),
    Column("value", Text, nullable=False),
    Column("config_id", ForeignKey("configs.id"), nullable=False),
    Column("incumbent_id", ForeignKey("configs.id"), nullable=False),
    Column("why", Text),
    Column("reached", Text, nullable=False),
    Column("outcome", Text, nullable=False),
    Column("reason", Text),
    Column("sentence", Text, nullable=False),
    Column("difference", Float),  # On validation.
    Column("evidence", JSON, nullable=False),
    Column("spent", Integer),
    Column("seen", Integer),  # It rests on the results before this position.
    Column("reopened", Boolean, nullable=False),
    Column("updated_at", Float, nullable=False),
    Index(None, "search_id", "position"),
    Index(None, "search_id", "outcome", "position"),
    # All that a list filters and sorts on, so that SQLite need not read past each trial's evidence.
    # PostgreSQL limits the size of an index's rows, so there the migration makes it empty. Saying
    # so here would load that dialect in every command.
    Index(
        "ix_trials_listing",
        *"search_id number position outcome reason knob value difference why sentence".split(),
    ),
)

calls = Table(
    "calls",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("key", Text, nullable=False, index=True),
    Column("search_id", ForeignKey("searches.id")),
    Column("stage", Text, nullable=False),
    Column("model", Text, nullable=False),
    Column("seconds", Float, nullable=False),
    Column("input_tokens", Integer),
    Column("output_tokens", Integer),
    Column("cost", Float),
    Column("failure", Text),
    Column("created_at", Float, nullable=False),
    Column("text", Text, nullable=False),
    Index(None, "search_id", "id"),
)

# The sums of a search's calls, up to the largest `last_id`.
call_totals = Table(
    "call_totals",
    metadata,
    Column("search_id", ForeignKey("searches.id"), primary_key=True),
    Column("stage", Text, primary_key=True),
    Column("model", Text, primary_key=True),
    Column("calls", Integer, nullable=False),
    Column("seconds", Float, nullable=False),
    Column("input_tokens", BigInteger),
    Column("output_tokens", BigInteger),
    Column("cost", Float),
    Column("failed", Integer, nullable=False),
    Column("last_id", Integer, nullable=False),
)

audits = Table(
    "audits",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("search_id", ForeignKey("searches.id"), nullable=False, index=True),
    Column("config_id", ForeignKey("configs.id"), nullable=False),
    Column("visits_key", Text, nullable=False),
    Column("verdict", Text, nullable=False),
    Column("evidence", JSON, nullable=False),
    Column("created_at", Float, nullable=False),
)

audit_results = Table(
    "audit_results",
    metadata,
    Column("audit_id", ForeignKey("audits.id"), primary_key=True),
    Column("visit_id", ForeignKey("visits.id"), primary_key=True),
    Column("candidate_id", ForeignKey("evaluations.id"), nullable=False),
    Column("baseline_id", ForeignKey("evaluations.id"), nullable=False),
    Column("candidate_objective", Float),
    Column("baseline_objective", Float),
)

# The audit visits whose text may be shown, and which can therefore audit no further config.
revealed = Table(
    "revealed",
    metadata,
    Column("talk", Text, primary_key=True),
    Column("created_at", Float, nullable=False),
)

# Each note that the quality gate asked for. One that has a failure is logged, never reused.
gate_rounds = Table(
    "gate_rounds",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("name", Text, nullable=False),  # The queue's.
    Column("key", Text, nullable=False, index=True),
    Column("scribe", Text, nullable=False),
    Column("visit", Text, nullable=False),
    Column("fixes", JSON, nullable=False),  # Their names, in the prompt's order.
    Column("prompt", Text, nullable=False),
    Column("note", Text),
    Column("scorecard", JSON(none_as_null=True)),
    Column("failure", Text),
    Column("created_at", Float, nullable=False),
)

reports = Table(
    "reports",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("name", Text, nullable=False, index=True),  # The queue's.
    Column("search_id", ForeignKey("searches.id")),
    Column("kind", Text, nullable=False),
    Column("document", JSON, nullable=False),
    Column("created_at", Float, nullable=False),
)

# Requests to stop the running search of this name.
stops = Table(
    "stops",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("name", Text, nullable=False),
    Column("created_at", Float, nullable=False),
)
