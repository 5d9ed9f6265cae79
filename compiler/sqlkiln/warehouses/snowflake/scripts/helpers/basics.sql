-- Running and failing -------------------------------------------------------------------------------------------------

create or replace temporary procedure sqlkiln_execute(statement varchar)
returns varchar language sql execute as caller as $$
begin
  execute immediate :statement;
end;
$$;

-- Runs any number of statements, each with its semicolon.
create or replace temporary procedure sqlkiln_execute_all(statements varchar)
returns varchar language sql execute as caller as $$
begin
  if (statements != '') then
    let script varchar := 'begin ' || statements || ' end;';
    execute immediate :script;
  end if;
end;
$$;

-- An exception's message must be a constant, but a cast that fails shows any text.
create or replace temporary procedure sqlkiln_refuse(subject varchar, findings varchar)
returns varchar language sql execute as caller as $$
begin
  if (findings != '') then
    select cast('sqlkiln: ' || :subject || ': ' || :findings as integer);
  end if;
end;
$$;
