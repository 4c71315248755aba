-- A small SQL Server schema, with the awkward parts that real ones have.
CREATE SCHEMA [Sales]
GO
CREATE TYPE [dbo].[Code] FROM nvarchar(12) NOT NULL
GO
CREATE TABLE [Sales].[Order](
	[OrderID] [int] IDENTITY(1,1) NOT NULL,
	[Customer] [dbo].[Code],
	[PlacedAt] [datetimeoffset](3) NOT NULL,
	[Total] [money] NULL,
	[Notes] [nvarchar](max) NULL,
	[IsCancelled] [bit] NOT NULL,
	[ModifiedAt] [datetime] NOT NULL,
	CONSTRAINT [PK_Order] PRIMARY KEY CLUSTERED ([OrderID] ASC)
) ON [PRIMARY]
GO
CREATE TABLE [Sales].[Order Line](
	[OrderID] [int] NOT NULL,
	[Line No.] [tinyint] NOT NULL,
	[Quantity] [decimal](9, 3) NOT NULL,
	[delete_flag] [char](1) NULL
) ON [PRIMARY]
GO
ALTER TABLE [Sales].[Order Line] ADD CONSTRAINT [PK_OrderLine] PRIMARY KEY ([OrderID], [Line No.])
GO
CREATE TABLE [dbo].[PageView](
	[Url] [varchar](400) NULL,
	[Visitor] [uniqueidentifier] NULL
)
GO
EXEC sys.sp_addextendedproperty N'MS_Description', N'One row for each order',
	N'SCHEMA', N'Sales', N'TABLE', N'Order'
GO
EXEC sys.sp_addextendedproperty N'MS_Description', N'With tax; it''s NULL until priced',
	N'SCHEMA', N'Sales', N'TABLE', N'Order', N'COLUMN', N'Total'
GO
