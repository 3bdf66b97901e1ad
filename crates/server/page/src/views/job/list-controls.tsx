// The filters, the order and the search.

import { FILTER_NAMES, type FilterName, FILTERS } from "../../state/job-totals.ts";
import type { ListOptions } from "../../state/segment-list.ts";
import { formatNumber } from "../../text/format.ts";
import { SearchField, type SearchProps } from "./search-field.tsx";

export function ListControls({ session, searchRef }: SearchProps) {
  const { list, cursor } = session;
  const { filter, order } = list.options.value;
  const { counts } = list.totals.value;
  const selectFilter = (name: FilterName) => {
    list.setOptions({ filter: name });
    cursor.focusEditor();
  };
  return (
    <div class="list-controls">
      <div class="filters" role="group" aria-label="Filter">
        {FILTER_NAMES.map((name) => (
          <button key={name} type="button" aria-pressed={name === filter} onClick={() => selectFilter(name)}>
            {FILTERS[name].label} <span class="count">{formatNumber(counts[name])}</span>
          </button>
        ))}
      </div>
      <select
        aria-label="Order"
        value={order}
        onChange={(event) => {
          list.setOptions({ order: event.currentTarget.value as ListOptions["order"] });
          cursor.moveToFirstOpen();
        }}
      >
        <option value="document">Document order</option>
        <option value="risk">Highest risk first</option>
      </select>
      <SearchField session={session} searchRef={searchRef} />
    </div>
  );
}
