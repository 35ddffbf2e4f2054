export const STYLE = `
h2 { font-size: 1.25rem } h3:empty { display: none } .lead { margin: .2rem 0 .8rem }
.findings { margin: .7rem 0; padding-left: 1.2rem; overflow-wrap: anywhere } .findings li { margin: .2rem 0 }
.notice { overflow-wrap: anywhere } .table td.prose { width: 70% }
.legend { display: flex; flex-wrap: wrap; gap: .2rem 1rem; margin: .6rem 0; font-size: .85rem; overflow-wrap: anywhere }
.legend svg { vertical-align: -1px } .legend.usual { gap: .3rem .4rem }
.chip { display: inline-block; min-width: 1.15rem; border-radius: 3px; font-size: .75rem; line-height: 1.15rem; text-align: center }
.sequences td { padding: .15rem 1rem .15rem 0; font-size: .88rem } .sequences td:not(:last-child) { text-align: right; white-space: nowrap }
.cohort .name { fill: var(--text); text-anchor: end } .cohort .row { font-size: 11px }
.cohort .n { font-size: 9px; text-anchor: middle } .cohort .hit { fill: transparent }
.cohort .unusual text:not(.n) { fill: var(--text); font-weight: 700 }
.predicted { stroke: var(--text); stroke-dasharray: 2 2; stroke-width: 1.2 }
.whisker { stroke: var(--muted); stroke-width: 1.5 } .median { stroke: var(--text); stroke-width: 2.5 }
.point, .dot { fill: var(--accent) } .dot { opacity: .6 } .dot.hollow { fill: transparent; stroke: var(--accent) }
.trend { fill: none; stroke: var(--text); stroke-width: 2 }
.scroll { max-height: 28rem; overflow-y: auto }
.folded { display: grid; grid-template-columns: repeat(auto-fill, minmax(16rem, 1fr)); font-size: .88rem }
.folded [open] { grid-column: 1 / -1 } summary { cursor: pointer }
@media print {
  :root { color-scheme: light; --page: #fff; --card: #fff; --text: #000; --muted: #444; --line: #ccc; --accent: #0b7285; --warning: #fff4d6 }
  body { padding: 0; font-size: 10pt; print-color-adjust: exact } html { font-size: 12px }
  section { margin: 0 0 1.5rem; padding: 0; border: 0 } .screen { display: none } .scroll { max-height: none }
  .chart svg { min-width: 0 } .chart, .legend, tr { break-inside: avoid } h2, h3, .lead, .legend { break-after: avoid }
}`;
