// The part of npm's solc that crates/toolchain/js uses. It is installed only when a compiler is first needed.
declare module "solc/wrapper" {
  type ReadResult = { contents: string } | { error: string };
  function wrapper(soljson: unknown): {
    version(): string;
    compile(input: string, callbacks: { import(name: string): ReadResult }): string;
  };
  export = wrapper;
}
