# Every key of version 1 of the format. Later releases must go on reading this file as it is.
version: 1
overview: Orders a book and looks the order up.
steps:
  - tool: order
    id: place-order
    reason: Later steps need an order.
    expected_output: The number of the new order.
    arguments: { title: Emma, country: NO, postcode: 01234, note: "costs $${5}" }
    expect:
      error: false
      contains: [Order, placed]
      matches: 'Order \d+'
      values: { /structuredContent/total: 5.0 }
      max_tokens: 100
      max_seconds: 20
    capture:
      number: /structuredContent/number
      digits: { matches: 'Order (\d+)' }
  - tool: look_up
    arguments: { number: "${number}", label: "no. ${digits}" }
    expect: { error: any }
  - tool: look_up
    invalid: { parameter: number, fault: missing }
  - resource: shop://orders/${number}
  - prompt: thank
    arguments: { order: "${digits}" }
