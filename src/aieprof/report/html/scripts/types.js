/** The shapes of the page's data, as the Python modules beside this folder write it. */

/**
 * @typedef {[offset: number, count: number, width: number]} Column In the packed block.
 * @typedef {{first: number, steps: Column, lengths: Column}} PackedSpans
 *
 * @typedef {object} RowData
 * @property {string} title
 * @property {string} kind Also the name of its colour.
 * @property {boolean} minor
 * @property {number} size All its spans, kept or not.
 * @property {number} cycles
 * @property {PackedSpans} spans
 * @property {{width: number, cycles: Column}} [bins] Present if later spans were left out.
 * @property {{spans: PackedSpans, seen: Column}} [cut] Calls seen in part: 1 for the start, 2 for the end.
 * @property {number | null} unit An index into its group's units.
 *
 * @typedef {{start: number, end: number, gaps: PackedSpans}} UnitData
 * @typedef {{tile: string, title: string, aligned: boolean, units: UnitData[], rows: RowData[]}} GroupData
 * @typedef {{pass: number, launch: number, title: string, start: number, end: number, groups: GroupData[]}} LaunchData
 * @typedef {{pass: number, launch: number, name: string, start: number, end: number}} Call
 *
 * @typedef {object} TimelineData
 * @property {LaunchData[]} launches
 * @property {string[][]} labels Each long title, and its shorter forms.
 * @property {number | null} period
 * @property {number | null} cycleNs
 *
 * @typedef {object} RichCell
 * @property {string} text
 * @property {string} [note]
 * @property {boolean} [dim]
 * @property {string} [colour] Of its bar or, without a share, of its swatch.
 * @property {number} [share]
 * @property {number[]} [histogram]
 * @property {[kind: string, cycles: number][]} [parts]
 * @property {Call} [call]
 *
 * @typedef {string | RichCell} Cell
 * @typedef {[tile: string, ...cells: Cell[]]} TableRow
 * @typedef {{title: string, kind: string, brief: boolean, help: string}} TableColumn
 * @typedef {{title: string, remark: string, columns: TableColumn[], rows: TableRow[], leftOut: number}} Table
 *
 * @typedef {object} Measure
 * @property {string} group
 * @property {string} title
 * @property {string} low
 * @property {string} top
 * @property {string} unit
 * @property {boolean} several
 * @property {Record<string, [heat: number, text: string] | undefined>} tiles
 *
 * @typedef {[name: string, text: string, colour?: string, share?: number | null]} Fact
 *
 * @typedef {object} Place A tile or a link.
 * @property {string} key
 * @property {string} title
 * @property {string[]} tiles
 * @property {string[]} names
 * @property {string[]} remarks
 * @property {string | null} connection
 * @property {[scope: string, facts: Fact[]][]} facts
 *
 * @typedef {{places: Place[], names: [name: string, key: string][]}} PlacesData
 *
 * @typedef {object} Series
 * @property {string} name
 * @property {string} about
 * @property {string} unit
 * @property {number} full The least that the scale reaches.
 * @property {string} timeUnit
 * @property {number[]} edges
 * @property {(number | null)[]} values
 */

export {};
