-- A cast in DuckDB rounds without a word. These tell whether `converted` still says what `original`, a text, said.
create or replace temp macro sqlkiln_digits(numbers) as
  regexp_replace(regexp_replace(numbers, '[eE][-+]?\d+|[^\d,]', '', 'g'), '\b0+|0+\b', '', 'g');

create or replace temp macro sqlkiln_keeps_time(original, converted) as
  regexp_matches(typeof(converted), '^(DATE|TIME)[A-Z_ ]*$')
  and try_cast(converted as varchar) is not null
  and (typeof(converted) like '%\_NS' escape '\' or not regexp_matches(original, ':\d\d\.\d{6}\d*[1-9]'))
  and (typeof(converted) like '%ZONE' or not regexp_matches(original, ':\d\d(\.\d+)? ?[-+][0:]*[1-9]'))
  and (
    typeof(converted) not in ('DATE', 'TIMESTAMP_S', 'TIMESTAMP_MS')
    or try_cast(converted as timestamp) is not distinct from try_cast(original as timestamp)
  );

create or replace temp macro sqlkiln_keeps(original, converted) as
  case
    when original is null or converted::varchar = original then true
    when regexp_matches(typeof(converted), '^(\w*INT|U?INTEGER|BIGNUM|DECIMAL\(.*\))(\[\d*\])*$')
      then sqlkiln_digits(converted::varchar) = sqlkiln_digits(original)
    when regexp_matches(typeof(converted), '^(DATE|TIME)[A-Z_ ]*$') then sqlkiln_keeps_time(original, converted)
    else true
  end;

create or replace temp macro sqlkiln_cell(cell, example, column_name) as
  case
    when sqlkiln_keeps(cell, cast_to_type(cell, example)) then cast_to_type(cell, example)
    else error(format('column {} is {}, which cannot hold {} without loss', column_name, typeof(example), cell))
  end;

create or replace temp macro sqlkiln_rows(json_text) as table
  select unnest(from_json(json_text, '[["varchar"]]')) as cells;
