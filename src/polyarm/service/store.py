"""The database: a SQLite file or PostgreSQL, behind one interface."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from sqlalchemy import event

from polyarm.errors import FileError, InputError, needing_extra
from polyarm.files import replacing
from polyarm.service.errors import UnavailableError

WAIT_S = 5  # for a lock or a connection
MIGRATION_LOCK = 0x706F6C79


class Store:
    """Whatever goes wrong with the database is raised as `UnavailableError`."""

    def __init__(self, database: str) -> None:
        self.is_sqlite = "://" not in database
        self.engine = _sqlite(database) if self.is_sqlite else _postgresql(database)
        self.name = database if self.is_sqlite else self.engine.url.render_as_string().split("?")[0]

    @contextmanager
    def reading(self) -> Iterator[sa.Connection]:
        try:
            with self.engine.connect() as connection:
                yield connection
        except sa.exc.SQLAlchemyError as error:
            cause = str(getattr(error, "orig", error)).partition("\n")[0]
            raise UnavailableError(f"The store cannot be used: {cause}.") from error

    @contextmanager
    def writing(self) -> Iterator[sa.Connection]:
        """A transaction, which is on disk when the block ends."""
        with self.reading() as connection, connection.begin():
            if self.is_sqlite:  # which locks no rows, so its one lock is taken at the start
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection

    def migrate(self) -> None:
        """Bring the schema up to date, or refuse one from a later release."""
        from alembic import command
        from alembic.config import Config
        from alembic.util import CommandError

        config = Config()
        config.set_main_option("script_location", "polyarm.service:migrations")
        with self.writing() as connection:
            if not self.is_sqlite:
                connection.execute(sa.select(sa.func.pg_advisory_xact_lock(MIGRATION_LOCK)))
            config.attributes["connection"] = connection
            try:
                command.upgrade(config, "head")
            except CommandError as error:
                raise InputError(
                    f"{self.name} has a schema newer than this release knows ({error}). "
                    "Upgrade polyarm."
                ) from None

    def back_up(self, path: str | os.PathLike[str]) -> None:
        """Copy a SQLite store as it is at one moment, while it goes on serving."""
        if not self.is_sqlite:
            raise InputError("Back up PostgreSQL with its own pg_dump.")
        if not Path(self.name).is_file():
            raise FileError(f"There is no store at {self.name}.")
        if Path(path).exists():
            raise FileError(f"{path} is there already.")
        with replacing(path) as draft, self.reading() as connection:
            connection.exec_driver_sql("VACUUM INTO ?", (str(draft),))

    def close(self) -> None:
        self.engine.dispose()


def insert_many(
    connection: sa.Connection, columns: Sequence[sa.Column[Any]], rows: list[tuple[Any, ...]]
) -> None:
    """Add rows of plain values in the store's own quickest way."""
    target = f"{columns[0].table.name} ({', '.join(column.name for column in columns)})"
    if connection.dialect.name == "sqlite":
        connection.exec_driver_sql(
            f"INSERT INTO {target} VALUES ({','.join('?' * len(columns))})", rows
        )
        return
    cursor: Any = connection.connection.cursor()
    try:
        with cursor, cursor.copy(f"COPY {target} FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)
    except connection.dialect.loaded_dbapi.Error as error:  # which SQLAlchemy has not seen
        connection.invalidate()
        raise sa.exc.OperationalError("COPY", None, error) from error


def _sqlite(path: str) -> sa.Engine:
    # An absolute path cannot be ":memory:", which would keep nothing.
    url = sa.URL.create("sqlite", database=str(Path(path).absolute()))
    arguments = {"timeout": WAIT_S, "isolation_level": None}
    engine = sa.create_engine(url, connect_args=arguments, pool_timeout=WAIT_S)

    @event.listens_for(engine, "connect")
    def make_durable(connection: Any, _record: object) -> None:
        for pragma in ("journal_mode=WAL", "synchronous=FULL", "fullfsync=ON"):
            connection.execute(f"PRAGMA {pragma}")

    return engine


def _postgresql(address: str) -> sa.Engine:
    if not address.startswith(("postgresql://", "postgres://")):
        raise InputError("--db is the path of a SQLite file, or an address postgresql://….")
    settings = {
        "synchronous_commit": "on",
        "default_transaction_isolation": r"read\ committed",
        "lock_timeout": f"{WAIT_S}s",
        "idle_in_transaction_session_timeout": "60s",  # so that a lost worker frees its locks
    }
    try:
        url = sa.make_url(address).set(drivername="postgresql+psycopg")
    except (ValueError, sa.exc.ArgumentError):
        raise InputError("--db should look like postgresql://user@host:5432/name.") from None
    options = [url.query.get("options", ""), *(f"-c {name}={to}" for name, to in settings.items())]
    arguments = {
        "connect_timeout": WAIT_S,
        "tcp_user_timeout": 2000 * WAIT_S,
        "options": " ".join(map(str, options)),
    }
    with needing_extra("postgres"):
        return sa.create_engine(url, connect_args=arguments, pool_timeout=WAIT_S)
