-- The parts of Redshift that the scripts use and PostgreSQL lacks.
alter database THIS_DATABASE set standard_conforming_strings = off;
alter database THIS_DATABASE set escape_string_warning = off;
alter database THIS_DATABASE set redshift.query_group = 'default';
alter database THIS_DATABASE set jit = off;

create function getdate() returns timestamp stable return date_trunc('second', localtimestamp);
create function len(text) returns integer immutable return length($1);
create function strtol(text, integer) returns bigint immutable return ('x' || lpad($1, 16, '0'))::bit(64)::bigint;
create function fnv_hash(anyelement) returns bigint language sql as 'select hashtextextended($1::text, 0)';
create function dateadd(text, bigint, timestamp) returns timestamp stable return $3 + $2 * ('1 ' || $1)::interval;
create function datediff(text, timestamp, timestamp) returns bigint stable return case $1
  when 'day' then $3::date - $2::date
  when 'month' then (extract(year from $3) - extract(year from $2)) * 12 + extract(month from $3) - extract(month from $2)
end;

create view svv_columns as select * from information_schema.columns;
create view svv_tables as select * from information_schema.tables;
-- Tests fill these by hand.
create table svv_relation_privileges (
  namespace_name text, relation_name text, privilege_type text, identity_name text, identity_type text);
create table svv_rls_attached_policy (relschema text, relname text, polname text);
create table svv_attached_masking_policy (schema_name text, table_name text, policy_name text);
grant select on svv_columns, svv_tables, svv_relation_privileges to public;
