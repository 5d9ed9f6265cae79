select cast('sqlkiln: ' || iff((
select max(v) from wh.raw.e
) is distinct from 'it''s', 'Run sqlkiln record.', null) as integer) as guard;
