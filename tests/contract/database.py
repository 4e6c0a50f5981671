"""Read SQLite files directly, without the product's storage classes."""

import sqlite3
from contextlib import closing


def execute_sql(path, statement, *parameters):
    """Execute `statement` on the database at `path`, commit, and return its rows."""
    with closing(sqlite3.connect(path)) as connection, connection:
        return connection.execute(statement, parameters).fetchall()


def install_write_log(path):
    """Copy each later document write to the table `write_log`, so that deletions lose none."""
    execute_sql(path, "CREATE TABLE write_log (pk, sk, body, expires)")
    for operation in ("INSERT", "UPDATE"):
        execute_sql(
            path,
            f"CREATE TRIGGER log_{operation} AFTER {operation} ON documents BEGIN "
            "INSERT INTO write_log VALUES (new.pk, new.sk, new.body, new.expires); END",
        )


def list_table_columns(path):
    """Yield `table.column: type` for each column of the product's tables."""
    for table, column, column_type in execute_sql(
        path,
        "SELECT t.name, c.name, c.type FROM sqlite_schema t, pragma_table_info(t.name) c "
        "WHERE t.type = 'table' AND t.name != 'write_log'",
    ):
        yield f"{table}.{column}: {column_type}"
