"""Draft the migration that brings the store up to `searcher/store/tables.py`.

Raise REVISION there first, then: .venv/bin/python scripts/new_migration.py "What it changes"
"""

import sys

from alembic import command
from sqlalchemy import create_engine

from searcher.store.migrating import alembic_config
from searcher.store.tables import REVISION, metadata

config = alembic_config()
with create_engine("sqlite://").begin() as connection:
    config.attributes.update(connection=connection, metadata=metadata)
    command.upgrade(config, "head")
    command.revision(config, sys.argv[1], autogenerate=True, rev_id=REVISION)
