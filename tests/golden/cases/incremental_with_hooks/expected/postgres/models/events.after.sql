-- Hook events, compiled by sqlkiln from models/events.sql
vacuum "a"."events";
