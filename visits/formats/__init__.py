"""The file formats of a table, one a module. Each gives records for `visits.tables`."""
