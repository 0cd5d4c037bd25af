SLUG = /[a-z-]+/
Rails.application.routes.draw do
  root "home#index"
  concern :commentable do |options|
    resources :comments, options
  end
  concern(:flaggable) { post :flag, on: :member }
  get "photos/latest", to: "photos#latest"
  resources :photos, concerns: [:commentable, :flaggable] do
    member do
      get :preview
      post "crop-it"
      get "share/:token", action: :share
    end
    collection { get :search; delete :destroy }
    get :draft, on: :new
    get "stats"
    resource :cover, only: %i[show update]
    resources :tags, except: :destroy, param: :slug do
      resources :votes, only: :create
    end
    namespace(:audit) { resources :entries, only: :index }
    root to: "photos#front"
  end
  resource(:verification, only: []) { get ":token", to: "verifications#prompt", as: "" }
  resource :profile do
    get :settings
    resources :addresses, only: [:index, :edit]
    concerns :commentable, only: :index
  end
  resources :people, :sheep, :statuses, only: %w[index show]
  resources :articles, path: "posts", as: :stories, controller: "texts", path_names: {new: "make", edit: "change"}
  resources :books, shallow: true, id: SLUG do
    resources :chapters do
      resources :notes, only: %i[index show]
    end
  end
  namespace :admin do
    root to: "dashboard#index"
    get "/" => "dashboard#again", as: :again
    get "reports/daily"
    get "health-check"
    post :restart
    get "out", to: "/sessions#destroy"
    resources :users, only: :index, module: :staff
    namespace :v1, path: "one", as: "first" do
      shallow { resources(:teams, only: []) { resources :members, only: %i[new edit] } }
    end
  end
  scope "/legacy", as: :old, module: "archive" do
    resources :pages, only: %i[index update]
  end
  scope(module: :shop) { resource :basket, except: %i[new edit], path: "" }
  scope "(:locale)", locale: /en|de/ do
    get "about", to: "pages#about"
    get "/", to: "pages#front", as: :front
  end
  scope(only: :show) { resources :badges }
  controller :sessions do
    get "login" => :new
    post "login", action: :create
    delete :logout
  end
  match "ping", to: "health#ping", via: [:get, :post]
  match "any" => "health#any", :via => :all
  get "feed", to: "feeds#show", format: false, defaults: {kind: "atom"}
  get "export", to: "exports#show", format: true
  get "top(/:length(/page/:page))" => "home#top", as: :top
  get "/t/:tag", to: "tags#one", constraints: {tag: /[^,.\/]+/}
  get "/t/:tag", to: "tags#several"
  get "files/*path", to: "files#show"
  get "/~:name" => "people#show"
  get "was", to: redirect("/about")
  %w[terms privacy].each { |page| get page, to: "pages##{page}" }
  get "hex/:id", to: "codes#hex", id: /[\h-]+/
  get "case/:id", to: "codes#case", id: /abc/i
  resources :both, only: [:index, :show], except: :show
  draw :more
end
