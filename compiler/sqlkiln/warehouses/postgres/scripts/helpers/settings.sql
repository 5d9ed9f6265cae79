-- Settings that a step's hooks change ---------------------------------------------------------------------------------

-- pg_settings lists neither the role nor a setting that no module defines, so the script names those in `custom`.
create or replace procedure pg_temp.save_settings(custom text[]) language plpgsql as $$
begin
  perform set_config('sqlkiln.saved_settings', (
    select jsonb_agg(array[name, current_setting(name, true)] order by place)::text
    from unnest('{session_authorization, role}'::text[] || custom || array(
      -- A session cannot always take back a change of these.
      select name from pg_settings where context in ('user', 'superuser') and name !~ '^(transaction_|temp_buffers$)'
    )) with ordinality as settings (name, place)), false);
end $$;

create or replace procedure pg_temp.restore_settings() language plpgsql as $$
declare
  saved jsonb;
begin
  for saved in select jsonb_array_elements(nullif(current_setting('sqlkiln.saved_settings'), '')::jsonb) loop
    if current_setting(saved ->> 0, true) is distinct from saved ->> 1 then
      perform set_config(saved ->> 0, saved ->> 1, false);
    end if;
  end loop;
end $$;
