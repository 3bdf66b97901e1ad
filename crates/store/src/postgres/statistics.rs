//! Keeps users' text out of the planner's statistics, which hold sampled values of each column.

use tokio_postgres::Client;

use crate::sql::Result;

/// Stops ANALYZE from sampling the variable-length columns of the current schema. Indexed `bytea`
/// columns are exempt: they are hashes, and lookups by them need statistics for a good plan.
pub(super) const DISABLE_TEXT_STATISTICS: &str = "
    DO $$ DECLARE command text; BEGIN
        FOR command IN
            SELECT format('ALTER TABLE %s ALTER %I SET STATISTICS 0', attrelid::regclass, attname)
            FROM pg_attribute JOIN pg_class ON pg_class.oid = attrelid
            WHERE relnamespace = quote_ident(current_schema())::regnamespace AND relkind = 'r'
                AND attnum > 0 AND NOT attisdropped AND attlen = -1
                AND NOT (atttypid = 'bytea'::regtype AND EXISTS (
                    SELECT FROM pg_index WHERE indrelid = attrelid AND attnum = ANY (indkey)))
        LOOP
            EXECUTE command;
        END LOOP;
    END $$";

/// Setting a column to its own type is the only way for a table's owner to delete its statistics.
/// That also resets its collation and storage, so both are given again.
const DELETE_QUERY: &str = "
    SELECT format('ALTER TABLE %1$s ALTER %2$I TYPE %3$s %4$s; ALTER TABLE %1$s ALTER %2$I SET STORAGE %5$s',
        attrelid::regclass, attname, format_type(atttypid, atttypmod),
        'COLLATE ' || nullif(attcollation, 0)::regcollation,
        CASE attstorage WHEN 'p' THEN 'PLAIN' WHEN 'e' THEN 'EXTERNAL' WHEN 'm' THEN 'MAIN' ELSE 'EXTENDED' END)
    FROM pg_attribute
        JOIN pg_class ON pg_class.oid = attrelid
        JOIN pg_namespace ON pg_namespace.oid = relnamespace
    WHERE attrelid = $1::text::regclass AND (attstattarget = 0 OR $2)
        AND EXISTS (SELECT FROM pg_stats
            WHERE schemaname = nspname AND tablename = relname AND pg_stats.attname = pg_attribute.attname)";

/// Deletes the statistics of `table` that ANALYZE would not replace: those of disabled columns, and
/// all if the table `is_empty`. Returns whether there were any.
pub(super) async fn delete_stale_statistics(
    client: &Client,
    table: &str,
    is_empty: bool,
) -> Result<bool> {
    let rows = client.query(DELETE_QUERY, &[&table, &is_empty]).await?;
    for row in &rows {
        client.batch_execute(row.try_get(0)?).await?;
    }
    Ok(!rows.is_empty())
}
