source: sales.sql
target: postgres
views: all
schemas:
  dbo: web
tables:
  Sales.Order:
    order_by: [ModifiedAt]
    deleted_when: IsCancelled
  Sales.Order Line:
    order_by: [source_position]
