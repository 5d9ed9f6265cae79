select 'a'
'b' as motto
