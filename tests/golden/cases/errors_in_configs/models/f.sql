create table x (id int);
select 1
