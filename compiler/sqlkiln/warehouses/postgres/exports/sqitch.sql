{% include "heading.sql" %}
-- Deploy {{ change }}
\set ON_ERROR_STOP on
set client_encoding = 'UTF8';
{% set begin = "begin isolation level read committed;" %}
{% include "steps.sql" %}
