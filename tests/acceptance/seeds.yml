# A seed holds what its file says, however the file was saved. The format is in support/cases.py.

- name: seed_twice_is_once
  steps:
    - files: {seeds/s.csv: "id,Order,growth %,day,ok\n1,NA,1.5,2024-02-29,true\n2,,null,,FALSE\n"}
    - build: ok
    - build: ok
    - query: select id + 1, "Order", "growth %" * 2, day, ok from a.s order by 1
      rows: [[2, NA, 3, "2024-02-29", true], [3, null, null, null, false]]

- name: codes_stay_text
  steps:
    - files: {seeds/s.csv: "zip,part,lot,phone,price,surname\n00501,12_34,12E3,+4412345,€5,Null\n"}
    - build: ok
    - query: select * from a.s
      rows: [["00501", "12_34", "12E3", "+4412345", "€5", "Null"]]

- name: numbers_keep_their_digits
  steps:
    - files: {seeds/s.csv: "big,exact\n3000000000,12345678901234567.89\n"}
    - build: ok
    - query: select big + 1, exact from a.s
      rows: [[3000000001, "12345678901234567.89"]]

- name: edited_seed_matches_its_file
  steps:
    - files: {seeds/s.csv: "first,last,rate\nAda,King,2\n"}
    - build: ok
    - files: {seeds/s.csv: "last,first,rate\nKing,Ada,2.6\n"}
    - build: ok
    - query: select "first", "last", rate from a.s
      rows: [[Ada, King, 2.6]]
    - files: {seeds/s.csv: "last,first,rate,team\nKing,Ada,2.6,red\n"}
    - build: ok
    - query: select team from a.s
      rows: [[red]]

- name: text_stays_text
  steps:
    - files: {seeds/s.csv: "id,v\n1,it's\n2,C:\\new\n3,$$ ${x} :y {{ z }}\n4,\"a\r\n\\q\"\n5,'); drop table t; --\n"}
    - build: ok
    - query: select v from a.s order by id
      rows: [["it's"], ["C:\\new"], ["$$ ${x} :y {{ z }}"], ["a\r\n\\q"], ["'); drop table t; --"]]

- name: saved_by_a_spreadsheet
  steps:
    - files:
        seeds/bom.csv: {text: "id,name\r\n1,José\r\n\r\n,\r\n", encoding: utf-8-sig}
        seeds/windows.csv: {text: "id,name\r\n1,José\r\n", encoding: cp1252}
        seeds/semicolons.csv: "id;name\n1;José\n"
    - build: ok
    - query: select id, name from a.bom where id is not null union all select id, name from a.windows union all select id, name from a.semicolons
      rows: [[1, José], [1, José], [1, José]]

- name: ragged_row_is_named
  steps:
    - files: {seeds/s.csv: "id,name\n1,a\n"}
    - build: ok
    - files: {seeds/s.csv: "id,name\n1,a\n2,b,c\n"}
    - build: fails
      says: ["s.csv:3"]
    - query: select count(*) from a.s
      rows: [[1]]
