source: shop.json
target: postgres
out: out
tables:
  dbo.deal:
    order_by: [changed]
    views: [versions]
    columns:
      total: { renamed_from: amount }
