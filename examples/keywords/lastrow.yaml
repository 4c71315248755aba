# lastrow generate | duckdb -bail warehouse.duckdb
# lastrow query load ads.keywords | duckdb -bail warehouse.duckdb
target: duckdb

feeds:
  ads.keywords:
    location: exports/ # for a server, the absolute path at which it finds the files
    delimiter: tab
    header_rows: 1
    key: [day, keyword_id]
    columns:
      day: date
      keyword_id: bigint
      campaign: text
      keyword: text
      impressions: integer
      clicks: integer
      cost: decimal(12,2)
      landing_url: { header: Landing page }
      site: { from: landing_url, part: host_without_www }
      page: { from: landing_url, part: file_name }
