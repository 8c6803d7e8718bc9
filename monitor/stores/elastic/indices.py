"""Makes Elasticsearch's indices, and brings the mappings of older ones up to date."""

from elasticsearch import BadRequestError

from monitor.errors import StopError
from monitor.stores.elastic.cluster import Cluster
from monitor.stores.elastic.mappings import FORMAT_VERSION, PROPERTIES, definition


class Indices:
    def __init__(self, cluster: Cluster, prefix: str) -> None:
        self._cluster, self._api = cluster, cluster.client.indices
        self.aliases = {table: f"{prefix}-{table}" for table in PROPERTIES}

    def older(self) -> dict[str, str]:
        """Each index of an earlier format, with its table. One that is not ours is an error."""
        older = {}
        for table, alias in self.aliases.items():
            with self._cluster.sorting_errors():
                found = self._api.get_mapping(index=alias, ignore_unavailable=True)
            for index, described in found.body.items():
                version = described["mappings"].get("_meta", {}).get("claimwatch_format")
                if version is None:
                    problem = "is not claimwatch's: choose another --index"
                    raise StopError(f"the index {index} {problem}")
                if version > FORMAT_VERSION:
                    problem = "is from a later release: upgrade claimwatch"
                    raise StopError(f"the index {index} {problem}")
                if version < FORMAT_VERSION:
                    older[index] = table
        return older

    def prepare(self, older: dict[str, str]) -> None:
        """Missing indices come first: until the last mapping is put, the next start does this."""
        with self._cluster.sorting_errors():
            for table, alias in self.aliases.items():
                if not self._api.exists(index=alias):
                    self._create(table, alias)
            for index, table in older.items():
                meta = {"claimwatch_format": FORMAT_VERSION}
                self._api.put_mapping(index=index, properties=PROPERTIES[table], meta=meta)

    def install_templates(self) -> None:
        """So that an index which an operator makes under these names gets the same mapping."""
        for table, alias in self.aliases.items():
            template = definition(table, alias)
            del template["aliases"]  # an alias that covers two indices cannot be written to
            with self._cluster.sorting_errors():
                self._api.put_index_template(
                    name=alias, index_patterns=[f"{alias}-v*"], template=template, priority=200
                )

    def _create(self, table: str, alias: str) -> None:
        index = f"{alias}-v{FORMAT_VERSION}"
        try:
            self._api.create(index=index, **definition(table, alias))
        except BadRequestError:
            if not self._api.exists(index=index):  # else another daemon was first
                raise
